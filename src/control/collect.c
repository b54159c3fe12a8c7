#include "control/collect.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"

enum {
	DEPTH_MAX = 16,
	ENTRIES_MAX = 2000,
	SKIPS_NAMED_MAX = 100,
	FILE_MIB_MAX = 256,
	TOTAL_MIB_MAX = 1024,
};

struct walk {
	struct arena *arena;
	struct collector collector;
	struct strings *skipped;
	size_t entries, skips;
	off_t bytes;
};

static int skip(struct walk *walk, const char *path, const char *reason)
{
	if (++walk->skips <= SKIPS_NAMED_MAX)
		list_add(walk->arena, walk->skipped,
			 arena_printf(walk->arena, "%s: %s", *path ? path : ".", reason));
	return 0;
}

PRINTF_LIKE(3)
static int skip_for_limit(struct walk *walk, const char *path, const char *format, ...)
{
	char reason[64];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	return skip(walk, path, reason);
}

/* Opens the very file that an O_PATH descriptor holds, though its mode shut out its owner. */
static int reopen(int handle, const struct stat *st)
{
	mode_t needed = S_ISDIR(st->st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;

	if ((st->st_mode & needed) != needed)
		chmod(fd_path(handle).text, (st->st_mode & ACCESSPERMS) | needed);
	return open(fd_path(handle).text, O_RDONLY | O_CLOEXEC);
}

static int visit(struct walk *walk, int handle, const char *path, int depth, struct error *err);

static int visit_dir(struct walk *walk, int fd, const char *path, int depth, struct error *err)
{
	scoped(dir) DIR *dir = dir_adopt(fd);
	scoped(arena) struct arena arena = { 0 };
	struct strings names = { 0 };

	if (!dir)
		return skip(walk, path, strerror(errno));
	for (struct dirent *entry; (entry = dir_next(dir)); walk->entries++) {
		if (walk->entries == ENTRIES_MAX) {
			skip_for_limit(walk, path, "only the first %d entries are looked at",
				       ENTRIES_MAX);
			break;
		}
		list_add(&arena, &names, arena_strdup(&arena, entry->d_name));
	}
	strings_sort(&names);
	list_each(name, &names) {
		scoped(arena) struct arena scratch = { 0 };
		const char *below = path_join(&scratch, path, *name);
		scoped(fd) int handle = open_beneath(dirfd(dir), *name, O_PATH | O_NOFOLLOW);

		if (handle < 0)
			skip(walk, below, strerror(errno));
		else if (visit(walk, handle, below, depth + 1, err) < 0)
			return -1;
	}
	return 0;
}

static int visit(struct walk *walk, int handle, const char *path, int depth, struct error *err)
{
	struct stat st;

	if (fstat(handle, &st) < 0)
		return skip(walk, path, strerror(errno));
	if (S_ISDIR(st.st_mode))
		return depth > DEPTH_MAX
			       ? skip_for_limit(walk, path, "it lies more than %d directories deep",
						DEPTH_MAX)
			       : visit_dir(walk, reopen(handle, &st), path, depth, err);
	if (!S_ISREG(st.st_mode))
		return skip(walk, path,
			    S_ISLNK(st.st_mode) ? "it is a symlink" : "it is not a regular file");
	if (st.st_size > (off_t)FILE_MIB_MAX << 20)
		return skip_for_limit(walk, path, "it is larger than %d MiB", FILE_MIB_MAX);
	if (walk->bytes + st.st_size > (off_t)TOTAL_MIB_MAX << 20)
		return skip_for_limit(walk, path, "the run's files would pass %d MiB in all",
				      TOTAL_MIB_MAX);

	scoped(fd) int fd = reopen(handle, &st);
	if (fd < 0)
		return skip(walk, path, strerror(errno));
	walk->bytes += st.st_size;
	return walk->collector.take(walk->collector.context, path, fd, &st, err);
}

int collect_files(struct arena *arena, int dir, struct collector collector, struct strings *skipped,
		  struct error *err)
{
	struct walk walk = { arena, collector, skipped };
	int result = visit(&walk, dir, "", 0, err);

	if (walk.skips > SKIPS_NAMED_MAX)
		list_add(arena, skipped,
			 arena_printf(arena, "and %zu more", walk.skips - SKIPS_NAMED_MAX));
	return result;
}
