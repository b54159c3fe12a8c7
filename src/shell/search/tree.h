/*
 * The walk that search and find share: over what a request's `path`, `glob`, `exclude` and
 * `ignored` select, on several threads, with results in the byte order of their paths.
 *
 * Everything is opened from the root's descriptor through no symlink. So a thread needs one
 * descriptor at any depth, and what it opens is what has that path at that moment.
 */
#pragma once

#include "shell/search/crew.h"
#include "shell/search/tally.h"

/* The results for a few neighbouring paths. */
struct haul {
	struct buf items; /* in the operation's own form */
	size_t text_size; /* how much of the body they would take, if it keeps count */
	struct tally tally;
};

/* One thread's visit to one path. */
struct visit {
	const struct tree *tree;
	const struct hand *hand;
	const char *path; /* absolute; a directory's ends with a slash */
	struct haul *haul;
};

struct visitor {
	void *context;
	bool reads_files; /* and so visits no directory or symlink */
	void (*visit)(void *context, const struct visit *visit);
	/* Gives items to the listing, on one thread at a time. It may set `truncated` to stop. */
	void (*collect)(void *context, struct span items, struct listing *listing);
};

/* Adds its notes to the listing. */
int tree_walk(struct listing *listing, const struct visitor *visitor, struct error *err);

/* Opens a visited file for reading, if it is still a regular one. Else it is counted. */
int visit_open(const struct visit *visit, size_t *size);

/* Appends the path as replies give it. */
void visit_show(const struct visit *visit, struct buf *out);

/* Whether the request was cancelled, or has all that it can take. */
bool visit_is_stopped(const struct visit *visit);
