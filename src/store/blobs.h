/*
 * Bytes named by their SHA-256. A small blob is a row, and costs no file. A large one is a file
 * under blobs/, and is never whole in memory.
 */
#pragma once

#include "base/id.h"
#include "codec/digest.h"
#include "store/store.h"

#define BLOB_DIR "blobs"

/* A blob being written: start, add, seal, and then keep in a write transaction, or again. */
struct blob {
	struct store *store;
	struct digester digester;
	struct digest digest; /* once sealed */
	int64_t size;
	struct buf small;
	struct buf draft; /* the name of the file that a large one grows in */
	int fd;
};

/* A draft is named STEM.SOMETHING in the state directory. The stem tells whose it is. */
struct blob blob_start(struct store *store, const char *stem);
int blob_add(struct blob *blob, struct span data, struct error *err);
int blob_seal(struct blob *blob, struct error *err);
int blob_keep(struct blob *blob, struct error *err);

/* Removes the draft of a blob that was not kept. A zeroed blob may be released. */
void release_blob(struct blob *blob);

struct blob_reader {
	/* Gets each piece in turn, or is NULL to only check the bytes. */
	int (*take)(void *context, struct span piece, struct error *err);
	void *context;
};

/* Fails with ERR_DAMAGED if the blob is missing or, after its last piece, if it was altered. */
int blob_read(struct store *store, const char *hash, struct blob_reader reader, struct error *err);

/* Up to max bytes from its end, checked in the same way. */
int blob_read_end(struct store *store, const char *hash, size_t max, struct buf *out,
		  struct error *err);

/* Appends up to max bytes from an offset, which are not checked. */
int blob_peek(struct store *store, const char *hash, int64_t from, size_t max, struct buf *out,
	      struct error *err);

/* Deletes the blobs that no run refers to, in write transactions of its own. */
int blobs_sweep(struct store *store, struct error *err);
