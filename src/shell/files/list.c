/* dir_list: one directory, sorted by the bytes of its names. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/quote.h"
#include "shell/files/files.h"
#include "shell/listing.h"

enum {
	QUICK_ENTRIES = 1000
};

struct entry {
	const char *name;
	unsigned char type;
};

struct entries {
	LIST_OF(struct entry);
	bool lacks_some;
};

static const char *const type_names[DT_WHT + 1] = {
	[DT_REG] = "file",    [DT_DIR] = "directory", [DT_LNK] = "symlink", [DT_FIFO] = "fifo",
	[DT_SOCK] = "socket", [DT_CHR] = "device",    [DT_BLK] = "device",
};

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

static int gather(struct request *request, const char *path, DIR *dir, struct entries *out,
		  struct error *err)
{
	struct strings excluded;

	if (request_excluded(request, &excluded, err) < 0)
		return -1;
	for (struct dirent *entry; (entry = dir_next(dir));) {
		if (excluded.count &&
		    globs_cover(&excluded, path_join(&request->arena, path, entry->d_name))) {
			out->lacks_some = true;
			continue;
		}
		list_add(&request->arena, out,
			 (struct entry){ arena_strdup(&request->arena, entry->d_name),
					 entry->d_type });
		if (out->count == QUICK_ENTRIES)
			request_yield(request);
		if (request_go_on(request, err) < 0)
			return -1;
	}
	if (out->count)
		qsort(out->items, out->count, sizeof(*out->items), by_name);
	return 0;
}

static enum item_fate add(struct listing *listing, int dir, const struct entry *entry,
			  struct buf *line)
{
	struct arena *arena = &listing->request->arena;
	const char *name = path_quote(arena, entry->name);
	const char *target = entry->type == DT_LNK ? link_read(arena, dir, entry->name) : NULL;
	struct stat st;

	buf_cut(line, 0);
	buf_puts(line, name);
	if (target) {
		target = path_quote(arena, target);
		buf_printf(line, " -> %s", target);
	}
	buf_puts(line, entry->type == DT_DIR ? "/\n" : "\n");
	enum item_fate fate = listing_add(listing, buf_span(line));
	if (fate != ITEM_SHOWN)
		return fate;

	struct json_object *item = json_new_object();
	json_set_text(item, "name", name);
	json_set_text(item, "type", type_names[entry->type] ?: "unknown");
	if (entry->type == DT_REG && fstatat(dir, entry->name, &st, AT_SYMLINK_NOFOLLOW) == 0)
		json_set_int(item, "size", st.st_size);
	if (target)
		json_set_text(item, "target", target);
	listing_show(listing, item);
	return fate;
}

int dir_list_handle(struct request *request, struct error *err)
{
	const char *path = json_get_text(request->args, "path") ?: ".";
	scoped(buf) struct buf line = { 0 };
	struct entries entries = { 0 };

	if (request_path(request, path, REACH_READ, &path, err) < 0)
		return -1;
	int fd = request_open(request, path, O_RDONLY | O_DIRECTORY, err);
	if (fd < 0)
		return -1;
	scoped(dir) DIR *dir = must_have(dir_adopt(fd));
	if (gather(request, path, dir, &entries, err) < 0)
		return -1;

	struct listing listing = listing_start(request, "entries");
	list_each(entry, &entries)
		if (add(&listing, fd, entry, &line) == ITEM_DROPPED)
			break;
	if (listing.truncated)
		listing_note(&listing, "The last %zu of %zu entries are left out.",
			     entries.count - listing.count, entries.count);
	if (entries.lacks_some)
		listing_note(&listing, "Policy left out some paths.");
	json_set_text(request->result, "path", files_shown(request, path));
	listing_finish(&listing);
	return 0;
}
