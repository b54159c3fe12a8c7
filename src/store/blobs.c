#include "store/blobs.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"

enum {
	SMALL_MAX = 32 * 1024,
	SWEEP_BATCH = 4096,
};

struct blob blob_start(struct store *store, const char *stem)
{
	struct blob blob = { .store = store, .fd = -1 };

	digester_start(&blob.digester);
	buf_puts(&blob.draft, stem);
	return blob;
}

static int spill(struct blob *blob)
{
	buf_printf(&blob->draft, ".%s", id_new("draft").text);
	blob->fd = openat(store_dir(blob->store), blob->draft.data,
			  O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return blob->fd < 0 ? -1 : write_all(blob->fd, buf_span(&blob->small));
}

int blob_add(struct blob *blob, struct span data, struct error *err)
{
	digester_add(&blob->digester, data);
	blob->size += (int64_t)data.size;
	if (blob->size <= SMALL_MAX)
		buf_add(&blob->small, data.data, data.size);
	else if ((blob->fd < 0 && spill(blob) < 0) || write_all(blob->fd, data) < 0)
		return fail_store(blob->store, err);
	return 0;
}

int blob_seal(struct blob *blob, struct error *err)
{
	blob->digest = digester_finish(&blob->digester);

	/* Otherwise a power cut could keep the row and lose the bytes. */
	if (blob->fd >= 0 && fdatasync(blob->fd) < 0)
		return fail_store(blob->store, err);
	return 0;
}

int blob_keep(struct blob *blob, struct error *err)
{
	struct store *store = blob->store;
	struct value data = blob->size <= SMALL_MAX ? value_bytes(buf_span(&blob->small))
						    : (struct value){ VALUE_NULL };

	if (blob->fd >= 0) {
		scoped(fd) int dir = dir_ensure(store_dir(store), BLOB_DIR);

		if (dir < 0 ||
		    renameat(store_dir(store), blob->draft.data, dir, blob->digest.hex) < 0)
			return fail_store(store, err);
		release_fd(&blob->fd);
	}
	if (store_change(store, "INSERT INTO blobs VALUES ($1, $2) ON CONFLICT DO NOTHING",
			 VALUES(value_text(blob->digest.hex), data), err) < 0)
		return -1;
	return 0;
}

void release_blob(struct blob *blob)
{
	if (blob->store && blob->fd >= 0) {
		unlinkat(store_dir(blob->store), blob->draft.data, 0);
		release_fd(&blob->fd);
	}
	release_buf(&blob->small);
	release_buf(&blob->draft);
}

static int find_row(struct store *store, struct arena *arena, const char *hash, struct values *out,
		    struct error *err)
{
	return store_query(store, arena, "SELECT data FROM blobs WHERE hash = $1",
			   VALUES(value_text(hash)), out, err);
}

static int pass_on(struct blob_reader reader, struct digester *digester, struct span piece,
		   struct error *err)
{
	digester_add(digester, piece);
	return reader.take ? reader.take(reader.context, piece, err) : 0;
}

static int open_file(struct store *store, const char *hash, struct error *err)
{
	scoped(fd) int dir = open_beneath(store_dir(store), BLOB_DIR, O_PATH | O_DIRECTORY);
	int fd = dir < 0 ? -1 : open_beneath(dir, hash, O_RDONLY | O_NONBLOCK);

	if (fd < 0 && errno == ENOENT)
		return fail(err, ERR_DAMAGED, "its bytes are missing");
	return fd < 0 ? fail_errno(err, "its bytes cannot be read") : fd;
}

static int read_file(struct store *store, const char *hash, struct blob_reader reader,
		     struct digester *digester, struct error *err)
{
	scoped(fd) int fd = open_file(store, hash, err);
	char piece[SMALL_MAX];
	ssize_t got;

	if (fd < 0)
		return -1;
	while ((got = read(fd, piece, sizeof(piece))) > 0)
		if (pass_on(reader, digester, (struct span){ piece, (size_t)got }, err) < 0)
			return -1;
	return got < 0 ? fail_errno(err, "its bytes cannot be read") : 0;
}

int blob_read(struct store *store, const char *hash, struct blob_reader reader, struct error *err)
{
	scoped(arena) struct arena arena = { 0 };
	struct digester digester;
	struct values row;

	if (find_row(store, &arena, hash, &row, err) < 0)
		return -1;
	if (!row.count)
		return fail(err, ERR_DAMAGED, "its bytes are missing");
	digester_start(&digester);
	if ((row.items->bytes.data ? pass_on(reader, &digester, row.items->bytes, err)
				   : read_file(store, hash, reader, &digester, err)) < 0)
		return -1;
	if (strcmp(digester_finish(&digester).hex, hash) != 0)
		return fail(err, ERR_DAMAGED, "its bytes do not match their hash");
	return 0;
}

int blob_peek(struct store *store, const char *hash, int64_t from, size_t max, struct buf *out,
	      struct error *err)
{
	scoped(arena) struct arena arena = { 0 };
	struct values row;

	if (find_row(store, &arena, hash, &row, err) < 0)
		return -1;
	if (row.count && row.items->bytes.data) {
		struct span all = row.items->bytes;
		size_t start = MIN((size_t)from, all.size);

		buf_add(out, all.data + start, MIN(all.size - start, max));
		return 0;
	}
	scoped(fd) int fd = open_file(store, hash, err);
	if (fd < 0)
		return -1;
	ssize_t got = pread(fd, buf_reserve(out, max), max, from);
	if (got < 0)
		return fail_errno(err, "its bytes cannot be read");
	buf_commit(out, (size_t)got);
	return 0;
}

struct ending {
	struct buf *bytes;
	size_t max;
};

static int keep_ending(void *context, struct span piece, struct error *err __attribute__((unused)))
{
	struct ending *ending = context;
	struct buf *bytes = ending->bytes;

	buf_add(bytes, piece.data, piece.size);
	if (bytes->size > ending->max)
		buf_drop(bytes, bytes->size - ending->max);
	return 0;
}

int blob_read_end(struct store *store, const char *hash, size_t max, struct buf *out,
		  struct error *err)
{
	struct ending ending = { out, max };

	return blob_read(store, hash, (struct blob_reader){ keep_ending, &ending }, err);
}

/* Returns how many it deleted. */
static int sweep_rows(struct store *store, struct error *err)
{
	scoped(transaction) struct transaction transaction = { 0 };

	if (store_begin(store, ACCESS_WRITE, &transaction, err) < 0)
		return -1;
	int deleted = store_change(store,
				   "DELETE FROM blobs WHERE hash IN (SELECT hash FROM blobs"
				   " EXCEPT SELECT hash FROM artifacts"
				   " EXCEPT SELECT manifest_hash FROM runs LIMIT $1)",
				   VALUES(value_int(SWEEP_BATCH)), err);
	return deleted < 0 || store_commit(&transaction, err) < 0 ? -1 : deleted;
}

/* A file gets its name and its row in one write transaction, so inside another it has both. */
static int sweep_file(struct store *store, int dir, const char *name, struct error *err)
{
	scoped(transaction) struct transaction transaction = { 0 };
	scoped(arena) struct arena arena = { 0 };
	struct values row;

	if (store_begin(store, ACCESS_WRITE, &transaction, err) < 0 ||
	    find_row(store, &arena, name, &row, err) < 0)
		return -1;
	if (!row.count && unlinkat(dir, name, 0) < 0 && errno != ENOENT)
		return fail_store(store, err);
	return 0;
}

int blobs_sweep(struct store *store, struct error *err)
{
	int deleted;

	while ((deleted = sweep_rows(store, err)) == SWEEP_BATCH)
		continue;
	if (deleted < 0)
		return -1;

	scoped(dir) DIR *dir =
		dir_adopt(open_beneath(store_dir(store), BLOB_DIR, O_RDONLY | O_DIRECTORY));
	if (!dir)
		return errno == ENOENT ? 0 : fail_store(store, err);
	for (struct dirent *entry; (entry = dir_next(dir));)
		if (sweep_file(store, dirfd(dir), entry->d_name, err) < 0)
			return -1;
	return 0;
}
