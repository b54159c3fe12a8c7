/*
 * Whether a run's supervisor lives, and how to reach it: a FIFO under live/ that only the
 * supervisor reads. The kernel closes it however the supervisor dies, and tells those who wait.
 * A byte written to it is the doorbell; a change of its times tells watchers of new events.
 */
#pragma once

#include "store/store.h"

/* The FIFO's name in the state directory. Files named so, with a dot and more, die with the run. */
const char *presence_name(struct arena *arena, const char *run_id);

/* Inside a write transaction, makes the FIFO. Returns the supervisor's end, or -1. */
int presence_claim(struct store *store, const char *run_id, struct error *err);

/* Empties the supervisor's end. */
void presence_silence(int fd);

void presence_remove(struct store *store, const char *run_id);

/* False only if the supervisor is certainly gone. */
bool presence_alive(struct store *store, const char *run_id);

/* Wakes the run's supervisor, if it lives. */
void presence_ring(struct store *store, const char *run_id);

/* Wakes the run's watchers. */
void presence_announce(struct store *store, const char *run_id);

/* Inside a write transaction, looks at up to limit files and removes those of the dead. */
void presence_sweep(struct store *store, size_t limit);

/* Another process's view of a supervisor. */
struct watch {
	int fifo, changes;
};

#define WATCH_NONE ((struct watch){ -1, -1 })

/* Watch first and read the record second, so that nothing falls between the two. */
int watch_start(struct store *store, const char *run_id, struct watch *out, struct error *err);

/* Sleeps until there may be new events, the supervisor is gone, or the time is up (-1: never). */
void watch_wait(struct watch *watch, int timeout_ms);

/* Whether the supervisor has yet to hear a ring. */
bool watch_is_ignored(const struct watch *watch);

void release_watch(struct watch *watch);
