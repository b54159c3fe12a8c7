/* The table of runs. A row sums up its run's events: control/ledger.h keeps the two in step. */
#pragma once

#include "store/table.h"

struct run {
	int64_t number; /* the order of creation */
	const char *id, *kind, *status;
	const char *org, *role, *conversation_id, *task_id, *runtime, *model;
	const char *workspace, *mode, *command;
	const char *runner_hash, *policy_hash, *manifest_hash;
	int64_t pending_approvals, pending_inputs;
	const char *request; /* "pause", "resume" or "cancel", until it is carried out */
	const char *outcome, *error;
	int64_t exit_code, signal;
	int64_t created_at, started_at, finished_at, updated_at;
	int64_t head_seq; /* the last event */
	const char *head_hash;
};

struct runs {
	LIST_OF(struct run);
};

extern const struct table run_table;

/* A member that is zero selects everything. */
struct run_filter {
	const char *status, *workspace;
	const char *id_prefix;
	int64_t since;	/* created at this time or later */
	int64_t before; /* with a lower number */
	int64_t limit;
};

/* Newest first. */
int runs_list(struct store *store, struct arena *arena, const struct run_filter *filter,
	      struct runs *out, struct error *err);

struct page_visitor {
	int (*visit)(void *context, struct arena *arena, struct runs *page, struct error *err);
	void *context;
};

/* The same a page at a time, for lists of any length. No page is empty. */
int runs_walk(struct store *store, struct run_filter filter, struct page_visitor visitor,
	      struct error *err);

/* Fails with ERR_NOT_FOUND if there is none. */
int runs_get(struct store *store, struct arena *arena, const char *id, struct run *out,
	     struct error *err);

/* Gives the run its number. */
int runs_insert(struct store *store, struct run *run, struct error *err);

/* Fails with ERR_CONFLICT unless the row still has the status and the head that it had before. */
int runs_update(struct store *store, const struct run *before, const struct run *run,
		struct error *err);

/* With its events, approvals and artifacts. Blobs stay until blobs_sweep(). */
int runs_delete(struct store *store, const char *id, struct error *err);

/* The id of a run that has events, approvals or artifacts but no row, or NULL. */
int runs_find_missing(struct store *store, struct arena *arena, const char **out,
		      struct error *err);
