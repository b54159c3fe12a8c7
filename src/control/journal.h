/*
 * A run's journal: the events that are acknowledged but not yet in the database, a line each. One
 * write() costs a tenth of a transaction, and survives kill -9 just as well. The supervisor commits
 * them a moment later; if it dies first, whoever records the loss does. Private to this directory.
 */
#pragma once

#include "control/record.h"

/* An entry with all that its event needs. */
struct jotting {
	struct entry entry;
	struct id id;
	int64_t at;
	struct json_object *payload; /* masked */
};

/* Adds its event, and moves the run to its status unless the run is paused. */
int jotting_enter(const struct jotting *jotting, struct ledger *ledger, struct error *err);

void jotting_encode(const struct jotting *jotting, struct buf *lines);

/* False for a line that was cut short, and so was never acknowledged. */
bool jotting_decode(struct arena *arena, const char *line, struct jotting *out);
void release_jotting(struct jotting *jotting);

/* Returns the file, for appending. It is emptied after each commit. */
int journal_create(struct store *store, const char *run_id, struct error *err);

bool journal_is_empty(struct store *store, const char *run_id);

/* Adds what a dead supervisor left, unless it had committed that. */
int journal_replay(struct ledger *ledger, struct error *err);

/* Once the run's end is committed. */
void journal_remove(struct store *store, const char *run_id);
