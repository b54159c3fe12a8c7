#include "base/walk.h"

#include "base/file.h"
#include "base/path.h"

struct strings walk_tree(struct arena *arena, const char *root, walk_visitor *visit, void *context)
{
	scoped(arena) struct arena queue = { 0 };
	struct strings pending = { 0 }, barred = { 0 };

	list_add(&queue, &pending, root);
	while (pending.count) {
		scoped(arena) struct arena scratch = { 0 };
		const char *path = pending.items[--pending.count];
		scoped(dir) DIR *dir = dir_adopt(open_exact(path, O_RDONLY | O_DIRECTORY));

		if (!dir || faccessat(dirfd(dir), ".", X_OK, 0) < 0) {
			if (errno != ENOENT && errno != ENOTDIR)
				list_add(arena, &barred, arena_strdup(arena, path));
			continue;
		}
		for (struct dirent *entry; (entry = dir_next(dir));) {
			const char *child = path_join(&scratch, path, entry->d_name);

			if (visit(context, child, entry) && entry->d_type == DT_DIR)
				list_add(&queue, &pending, arena_strdup(&queue, child));
		}
	}
	return barred;
}
