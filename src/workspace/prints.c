#include "workspace/prints.h"

#include "base/file.h"
#include "base/path.h"
#include "codec/digest.h"

enum {
	ENTRIES_MAX = 128,
	FILE_BYTES_MAX = 64 << 10,
};

struct taker {
	struct arena *arena;
	struct strings *prints;
	int entries;
};

static bool take(struct taker *taker, const char *path, const char *name)
{
	scoped(arena) struct arena scratch = { 0 };
	struct error ignored;
	struct span text;
	struct stat st;

	if (++taker->entries > ENTRIES_MAX || lstat(path, &st) < 0)
		return false;
	if (!S_ISDIR(st.st_mode)) {
		if (!S_ISREG(st.st_mode) ||
		    file_read(&scratch, AT_FDCWD, path, FILE_BYTES_MAX, &text, &ignored) < 0)
			return false;
		list_add(taker->arena, taker->prints,
			 arena_printf(taker->arena, "%s%c%s", digest_of(text).hex,
				      st.st_mode & S_IXUSR ? 'x' : '-', name));
		return true;
	}
	scoped(dir) DIR *dir = opendir(path);
	bool is_whole = dir;

	for (struct dirent *entry; dir && taker->entries <= ENTRIES_MAX && (entry = dir_next(dir));)
		is_whole &= take(taker, path_join(&scratch, path, entry->d_name),
				 path_join(&scratch, name, entry->d_name));
	return is_whole;
}

bool prints_take(struct arena *arena, const char *path, struct strings *prints)
{
	return take(&(struct taker){ arena, prints }, path, path_name(path));
}

bool prints_cover(const struct strings *prints, const char *path)
{
	scoped(arena) struct arena arena = { 0 };
	struct strings found = { 0 };

	if (!prints->count || !prints_take(&arena, path, &found))
		return false;
	list_each(print, &found)
		if (!strings_search(prints, *print))
			return false;
	return true;
}
