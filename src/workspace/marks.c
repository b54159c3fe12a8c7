#include "workspace/marks.h"

#include "base/file.h"
#include "base/path.h"
#include "codec/digest.h"
#include "workspace/shelf.h"

static const char *mark_path(struct arena *arena, const char *state, const char *path)
{
	return arena_printf(arena, "%s/%s", shelf_path(arena, state, SHELF_SECRETS),
			    digest_of(span_of(path)).hex);
}

bool mark_exists(const char *state, const char *path)
{
	scoped(arena) struct arena arena = { 0 };

	return access(mark_path(&arena, state, path), F_OK) == 0;
}

int mark_set(const char *state, const char *path)
{
	scoped(arena) struct arena arena = { 0 };
	const char *mark = mark_path(&arena, state, path);
	scoped(fd) int shelf = dir_ensure(AT_FDCWD, path_parent(&arena, mark));

	return shelf < 0 || (mknod(mark, S_IFREG | 0600, 0) < 0 && errno != EEXIST) ? -1 : 0;
}

void mark_clear(const char *state, const char *path)
{
	scoped(arena) struct arena arena = { 0 };

	unlink(mark_path(&arena, state, path));
}
