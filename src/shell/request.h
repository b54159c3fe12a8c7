/*
 * One operation, as the shell carries it out. docs/shell.md is the protocol.
 *
 * A handler runs on the thread that read its request, after the arguments have passed its schema.
 * It may block, once it has called request_yield(). That thread may end when the handler returns.
 */
#pragma once

#include "base/list.h"
#include "codec/json.h"
#include "shell/scopes.h"

/* The manifest. It does not change once it is read. */
struct charter {
	const char *cwd;
	struct strings read, write; /* absolute trees */
	struct scopes scopes;
	struct json_object *programs; /* from name to absolute path */
	struct strings env;
	const char *network;
	int64_t timeout_max_ms, output_max;
};

struct request {
	int64_t id;
	const struct charter *charter;
	struct json_object *args;
	struct span given; /* the body that came with it */
	struct arena arena;
	bool means_links; /* a path that ends in a symlink means the link itself */

	/* The reply. On failure, result's members go into the error. */
	struct json_object *result;
	struct buf body;
	const char *code; /* of a failure; NULL to go by the error's kind */

	struct request_private *private;
};

struct operation {
	const char *name;
	const char *schema; /* of the request, without "id", "op" and "bodyBytes" */
	int (*handle)(struct request *request, struct error *err);
	int (*probe)(struct error *err); /* fails if it cannot be confined here; may be NULL */
};

/* Has another thread read the next requests. Calling it again does nothing. */
void request_yield(struct request *request);

/* Any thread may ask. */
bool request_is_cancelled(const struct request *request);

/* Fails with the code "cancelled" if it is. */
int request_go_on(struct request *request, struct error *err);

/* Gives the error that is there the code "denied" and that rule. Returns -1. */
int request_deny(struct request *request, const char *rule);

/* A descriptor that is readable once the request is cancelled. It goes with the request. */
int request_cancel_fd(struct request *request);

/* Sends an event for the request with that id, from any thread, and takes over the payload. */
void shell_emit(int64_t id, const char *type, struct json_object *payload);

enum reach {
	REACH_READ,
	REACH_EDIT,  /* changes a part of a file */
	REACH_WRITE, /* makes, replaces, moves or removes it */
};

/*
 * The absolute, clean path that a request's text names, if the charter allows that use of it.
 * It looks at files only to see that a ".." does not follow a symlink.
 */
int request_path(struct request *request, const char *text, enum reach reach, const char **out,
		 struct error *err);

bool charter_may_read(const struct charter *charter, const char *path);

/* Whether the charter allows that use of a path that is absolute and clean. */
int request_allow(struct request *request, const char *path, enum reach reach, struct error *err);

/*
 * Opens such a path through no symlink, or fails with the code "symlink" and where it leads.
 * Only a regular file or a directory is ever opened, and nothing on procfs.
 */
int request_open(struct request *request, const char *path, int flags, struct error *err);

/* The absolute globs in the request's "exclude". */
int request_excluded(struct request *request, struct strings *out, struct error *err);

/* Explains errno, after a call on a path has failed: "cannot VERB PATH: ...". Returns -1. */
int request_fail(struct request *request, const char *verb, const char *path, struct error *err);

/* A path as replies give it: relative to the charter's cwd if below it, and quoted if need be. */
const char *request_shown(struct arena *arena, const struct charter *charter, const char *path);
