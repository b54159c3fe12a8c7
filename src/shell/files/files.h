/* The operations on single files and directories. */
#pragma once

#include <sys/stat.h>

#include "shell/request.h"

enum {
	QUICK_BYTES = 1 << 20, /* work on more than this yields first */
	BODY_MAX = 64 << 20,
};

/* Ends with NULL. */
extern const struct operation *const file_operations[];

int file_read_handle(struct request *request, struct error *err);
int artifact_read_handle(struct request *request, struct error *err);
int dir_list_handle(struct request *request, struct error *err);
int file_write_handle(struct request *request, struct error *err);
int file_edit_handle(struct request *request, struct error *err);
int artifact_write_handle(struct request *request, struct error *err);
int file_move_handle(struct request *request, struct error *err);
int file_delete_handle(struct request *request, struct error *err);

/* request_shown(), in the request's arena. */
const char *files_shown(struct request *request, const char *path);

/* Like request_open(), for what must be a regular file. */
int files_open(struct request *request, const char *path, int flags, struct stat *st,
	       struct error *err);

/* Reads a whole file, of that size when it was opened. */
int files_load(struct request *request, const char *path, int fd, off_t size, size_t max,
	       struct buf *out, struct error *err);

/* "blob:" and the SHA-256 of the bytes. */
const char *files_content_ref(struct arena *arena, struct span content);
