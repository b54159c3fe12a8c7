#include "workspace/custody.h"

#include <string.h>

#include "base/path.h"
#include "base/scoped.h"

const char *custody_root_of(const struct custody *custody, const char *path)
{
	list_each(root, &custody->roots)
		if (path_within(*root, path))
			return *root;
	return NULL;
}

bool custody_keeps(const struct custody *custody, const char *path)
{
	scoped(arena) struct arena arena = { 0 };

	for (; strlen(path) > 1; path = path_parent(&arena, path))
		if (strings_search(&custody->kept, path))
			return true;
	return false;
}
