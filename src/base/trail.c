#include "base/trail.h"

#include <string.h>

#include "base/file.h"
#include "base/path.h"

enum {
	LINKS_MAX = 40
}; /* as in the kernel */

struct trail trail_follow(struct arena *arena, const char *path)
{
	struct trail trail = { 0 };
	const char *here = "/";
	/* One call shows that the way to the last component is of plain directories, as most are.
	 */
	scoped(fd) int plain_way = open_exact(path_parent(arena, path), O_PATH | O_DIRECTORY);
	int links = 0;

	while (*(path += strspn(path, "/"))) {
		const char *name = arena_copy(arena, path, strcspn(path, "/"));
		struct stat st = { .st_mode = S_IFDIR };

		path += strlen(name);
		if (strcmp(name, ".") == 0)
			continue;
		if (strcmp(name, "..") == 0) {
			here = path_parent(arena, here);
			continue;
		}
		const char *next = path_join(arena, here, name);
		if ((plain_way < 0 || links || !*path) && lstat(next, &st) < 0) {
			trail.aim = path_join(arena, next, path + strspn(path, "/"));
			return trail;
		}
		list_add(arena, &trail.steps, (struct step){ next, st.st_mode & S_IFMT });
		if (!S_ISLNK(st.st_mode)) {
			here = next;
			continue;
		}
		const char *target = link_read(arena, AT_FDCWD, next);
		if (!target || ++links > LINKS_MAX)
			return trail;
		if (*target == '/')
			here = "/";
		path = arena_printf(arena, "%s/%s", target, path);
	}
	trail.end = here;
	return trail;
}
