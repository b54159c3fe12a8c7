#include "cage/cgroup_map.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"

enum {
	TABLE_MAX = 64 << 20,
};

/* In both of these, v2 is the one without controllers. */
struct cgroup_hierarchy {
	struct strings controllers;
	const char *own;
};

struct cgroup_mount {
	struct strings controllers;
	const char *top, *directory; /* the cgroup that is mounted, and where */
};

static int read_lines(struct arena *arena, const char *path, struct strings *out, struct error *err)
{
	struct span text;

	if (file_read(arena, AT_FDCWD, path, TABLE_MAX, &text, err) < 0)
		return -1;
	*out = strings_split(arena, text.data, '\n');
	return 0;
}

/* "4:cpu,cpuacct:/user.slice" */
static void add_hierarchy(struct arena *arena, struct cgroup_map *map, const char *line)
{
	char *rest = arena_strdup(arena, line);

	strsep(&rest, ":");
	const char *controllers = strsep(&rest, ":");
	if (rest)
		list_add(arena, &map->hierarchies,
			 (struct cgroup_hierarchy){ strings_split(arena, controllers, ','), rest });
}

/* The mount table writes blanks and backslashes as \ooo. */
static const char *unescape(struct arena *arena, const char *text)
{
	char *plain = arena_alloc(arena, strlen(text) + 1);

	for (char *end = plain; *text; end++) {
		if (*text == '\\' && strnlen(text, 4) == 4) {
			*end = (char)strtol(arena_copy(arena, text + 1, 3), NULL, 8);
			text += 4;
		} else {
			*end = *text++;
		}
	}
	return plain;
}

/* "37 36 0:33 / /sys/fs/cgroup/cpu rw shared:9 - cgroup cgroup rw,cpu" */
static void add_mount(struct arena *arena, struct cgroup_map *map, const char *line)
{
	bool v1 = strstr(line, " - cgroup ");

	if (!v1 && !strstr(line, " - cgroup2 "))
		return;
	struct strings fields = strings_split(arena, line, ' ');
	list_add(arena, &map->mounts,
		 (struct cgroup_mount){
			 .controllers = strings_split(
				 arena, v1 ? fields.items[fields.count - 1] : "", ','),
			 .top = unescape(arena, fields.items[3]),
			 .directory = unescape(arena, fields.items[4]),
		 });
}

int cgroup_map_read(struct arena *arena, struct cgroup_map *out, struct error *err)
{
	struct strings hierarchies, mounts;

	if (read_lines(arena, "/proc/self/cgroup", &hierarchies, err) < 0 ||
	    read_lines(arena, "/proc/self/mountinfo", &mounts, err) < 0)
		return -1;
	*out = (struct cgroup_map){ 0 };
	list_each(line, &hierarchies)
		add_hierarchy(arena, out, *line);
	list_each(line, &mounts)
		add_mount(arena, out, *line);
	return 0;
}

int cgroup_map_version(const struct cgroup_map *map, const char *controller)
{
	list_each(hierarchy, &map->hierarchies)
		if (strings_have(&hierarchy->controllers, controller))
			return 1;
	return 2;
}

static bool serves(const struct cgroup_map *map, const struct strings *controllers,
		   const char *controller)
{
	if (cgroup_map_version(map, controller) == 2)
		return controllers->count == 0;
	return strings_have(controllers, controller);
}

const char *cgroup_map_directory(struct arena *arena, const struct cgroup_map *map,
				 const char *controller, const char *path)
{
	const char *directory = NULL;

	list_each(hierarchy, &map->hierarchies)
		if (!path && serves(map, &hierarchy->controllers, controller))
			path = hierarchy->own;
	/* A path that starts with "/.." lies outside the caller's cgroup namespace. */
	if (!path || path_within("/..", path))
		return NULL;
	/* The last one wins, because it may cover the others. */
	list_each(mount, &map->mounts)
		if (serves(map, &mount->controllers, controller) && path_within(mount->top, path))
			directory =
				path_join(arena, mount->directory, path_below(mount->top, path));
	return directory;
}

const char *cgroup_map_path(struct arena *arena, const struct cgroup_map *map, int version,
			    const char *directory)
{
	const char *path = NULL;

	list_each(mount, &map->mounts) {
		const char *below = path_below(mount->directory, directory);

		if (below && version == (mount->controllers.count ? 1 : 2))
			path = path_join(arena, mount->top, below);
	}
	return path;
}
