#include "workspace/custody.h"

#include <string.h>

#include "base/path.h"
#include "base/scoped.h"

void notices_warn(struct arena *arena, struct notices *notices, const char *path,
		  const char *message)
{
	list_add(arena, notices, (struct notice){ "sandbox.warning", message, path });
}

const char *custody_root_of(const struct custody *custody, const char *path)
{
	return path_find_tree(&custody->roots, path);
}

bool custody_keeps(const struct custody *custody, const char *path)
{
	scoped(arena) struct arena arena = { 0 };

	for (; strlen(path) > 1; path = path_parent(&arena, path))
		if (strings_search(&custody->kept, path))
			return true;
	return false;
}

static void remove_from(struct strings *paths, const char *path)
{
	size_t kept = 0;

	list_each(other, paths)
		if (strcmp(*other, path) != 0)
			paths->items[kept++] = *other;
	paths->count = kept;
}

void custody_disown(struct custody *custody, const char *path)
{
	remove_from(&custody->kept, path);
	remove_from(&custody->links, path);
}
