#include "workspace/aside.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/id.h"
#include "base/path.h"
#include "base/text.h"

/* Returns the new name, or NULL. An agent may have taken the obvious one. */
static const char *rename_aside(struct arena *arena, int dir, const char *name)
{
	const char *aside = arena_printf(arena, "%.200s.set-aside", name);

	if (faccessat(dir, aside, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		aside = arena_printf(arena, "%.200s.%s", name, id_new("set-aside").text);
	return renameat(dir, name, dir, aside) == 0 ? aside : NULL;
}

static const char *move_within(struct arena *arena, const char *parent, const struct hazard *hazard)
{
	scoped(fd) int dir = open_exact(parent, O_PATH | O_DIRECTORY);
	const char *name = path_name(hazard->path);
	struct stat st;

	if (dir < 0 || fstat(dir, &st) < 0)
		return NULL;
	/* The agent may have locked the directory behind it. */
	if ((st.st_mode & S_IRWXU) != S_IRWXU)
		chmod(fd_path(dir).text, (st.st_mode & ALLPERMS) | S_IRWXU);
	const char *aside = rename_aside(arena, dir, name);
	if (aside && hazard->replacement.data)
		file_create(dir, name, hazard->replacement, 0644);
	return aside;
}

int aside_move(struct arena *arena, const struct hazard *hazard, struct notices *notices)
{
	const char *parent = path_parent(arena, hazard->path);
	const char *aside = move_within(arena, parent, hazard);
	struct notice notice = { "workspace.set_aside", .path = hazard->path };

	if (!aside && errno == ENOENT)
		return 0;
	if (aside) {
		notice.message =
			arena_printf(arena, "set aside %s: %s", hazard->path, hazard->reason);
		notice.restore =
			arena_printf(arena, "mv -T %s %s",
				     text_shell_word(arena, path_join(arena, parent, aside)),
				     text_shell_word(arena, hazard->path));
	} else {
		notice.type = "sandbox.warning";
		notice.message =
			arena_printf(arena, "could not set aside %s (%s); look at it first: %s",
				     hazard->path, strerror(errno), hazard->reason);
	}
	list_add(arena, notices, notice);
	return aside ? 0 : -1;
}
