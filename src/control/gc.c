#include "control/gc.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "control/history.h"
#include "control/presence.h"
#include "control/status.h"
#include "store/blobs.h"

enum {
	BATCH_RUNS = 64
};

struct selection {
	struct arena *arena;
	int64_t cutoff, to_keep;
	struct strings *ids;
};

static int select_page(void *context, struct arena *arena __attribute__((unused)),
		       struct runs *page, struct error *err __attribute__((unused)))
{
	struct selection *selection = context;

	list_each(run, page)
		if (status_is_final(status_find(run->status)) && selection->to_keep-- <= 0 &&
		    run->finished_at <= selection->cutoff)
			list_add(selection->arena, selection->ids,
				 arena_strdup(selection->arena, run->id));
	return 0;
}

static int delete_runs(struct store *store, const struct strings *ids, struct error *err)
{
	for (size_t done = 0; done < ids->count;) {
		scoped(transaction) struct transaction transaction = { 0 };

		if (store_begin(store, ACCESS_WRITE, &transaction, err) < 0)
			return -1;
		for (size_t end = MIN(done + BATCH_RUNS, ids->count); done < end; done++)
			if (runs_delete(store, ids->items[done], err) < 0)
				return -1;
		if (store_commit(&transaction, err) < 0)
			return -1;
	}
	return 0;
}

static int sweep_files_of_the_dead(struct store *store, struct error *err)
{
	scoped(transaction) struct transaction transaction = { 0 };

	if (store_begin(store, ACCESS_WRITE, &transaction, err) < 0)
		return -1;
	presence_sweep(store, SIZE_MAX);
	return 0;
}

static int64_t bytes_in(struct store *store, const char *path)
{
	scoped(dir) DIR *dir =
		dir_adopt(open_beneath(store_dir(store), path, O_RDONLY | O_DIRECTORY));
	int64_t bytes = 0;
	struct stat st;

	for (struct dirent *entry; dir && (entry = dir_next(dir));)
		if (entry->d_type == DT_REG && fstatat(dirfd(dir), entry->d_name, &st, 0) == 0)
			bytes += st.st_size;
	return bytes;
}

static int64_t footprint(struct store *store)
{
	return bytes_in(store, "") + bytes_in(store, BLOB_DIR);
}

int gc_collect(struct store *store, struct arena *arena, struct retention retention,
	       struct harvest *out, struct error *err)
{
	if (history_settle_all(store, err) < 0)
		return -1;

	struct selection selection = { arena, clock_wall_ms() - retention.age_ms, retention.count,
				       &out->run_ids };
	if (runs_walk(store, (struct run_filter){ 0 },
		      (struct page_visitor){ select_page, &selection }, err) < 0)
		return -1;
	if (retention.dry_run)
		return 0;

	int64_t before = footprint(store);
	if (sweep_files_of_the_dead(store, err) < 0 || delete_runs(store, &out->run_ids, err) < 0 ||
	    blobs_sweep(store, err) < 0 || store_shrink(store, err) < 0)
		return -1;
	int64_t after = footprint(store);
	out->freed_bytes = MAX(before - after, 0);
	return 0;
}
