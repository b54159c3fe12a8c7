/*
 * Neither a read-only mount nor a network namespace stops connect() to a socket with a path.
 * Where Landlock cannot either, the host's sockets are put out of sight.
 */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/file.h"
#include "workspace/planner.h"

static const struct rule host_socket = { "host-socket", "a program on the host listens there" };

/*
 * A socket left by a dead program must stay removable. Aiming a datagram socket tells the two
 * apart, and the listener notices nothing.
 */
static bool is_listened_to(const char *path)
{
	scoped(fd) int file = open_exact(path, O_PATH);
	scoped(fd) int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", fd_path(file).text);
	return connect(probe, (struct sockaddr *)&address, sizeof(address)) == 0 ||
	       errno != ECONNREFUSED;
}

void hide_sockets(struct planner *planner, const struct strings *paths)
{
	list_each(named, paths) {
		const char *path = path_resolve(planner->arena, *named);

		if (!path || !plan_shared(planner->plan, path) || !is_listened_to(path))
			continue;
		plan_guard(planner->arena, planner->plan,
			   (struct guard){ GUARD_HIDE, path, .rule = &host_socket });
		list_add(planner->arena, &planner->hidden, path);
	}
}

/* Finds those that a survey passes over, among dependencies and in the system's directories. */
struct strings sockets_bound(struct arena *arena)
{
	struct strings paths = { 0 };
	struct span table = span_of("");
	struct error ignored;

	file_read(arena, AT_FDCWD, "/proc/self/net/unix", 64 << 20, &table, &ignored);
	struct strings lines = strings_split(arena, table.data, '\n');
	list_each(line, &lines) {
		const char *path = strstr(*line, " /");

		if (path)
			list_add(arena, &paths, path + 1);
	}
	strings_sort(&paths);
	return paths;
}
