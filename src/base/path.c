#include "base/path.h"

#include <string.h>

const char *path_join(struct arena *arena, const char *dir, const char *name)
{
	if (!*dir || *name == '/')
		return name;
	if (!*name)
		return dir;
	char *path = arena_alloc(arena, strlen(dir) + strlen(name) + 2);
	char *end = stpcpy(path, dir);
	if (end[-1] != '/')
		*end++ = '/';
	stpcpy(end, name);
	return path;
}

const char *path_parent(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return "";
	return slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *path_below(const char *dir, const char *path)
{
	size_t size = strcmp(dir, "/") == 0 ? 0 : strlen(dir);

	if (strncmp(dir, path, size) != 0)
		return NULL;
	if (path[size] == '/')
		return path + size + 1;
	return path[size] ? NULL : path + size;
}

bool path_within(const char *tree, const char *path)
{
	return path_below(tree, path) != NULL;
}

const char *path_clean(struct arena *arena, const char *path)
{
	char *clean = arena_alloc(arena, strlen(path) + 2);
	char *end = clean;

	while (*(path += strspn(path, "/"))) {
		size_t size = strcspn(path, "/");

		if (size == 2 && strncmp(path, "..", 2) == 0) {
			while (end > clean && *--end != '/')
				continue;
		} else if (size != 1 || *path != '.') {
			*end++ = '/';
			end = mempcpy(end, path, size);
		}
		path += size;
	}
	*end = '\0';
	return end == clean ? "/" : clean;
}

const char *path_find_tree(const struct strings *trees, const char *path)
{
	list_each(tree, trees)
		if (path_within(*tree, path))
			return *tree;
	return NULL;
}
