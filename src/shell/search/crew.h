/*
 * Tasks that run on several threads, and whose results are collected in the order that one thread
 * would have given. A task may make more, which come right after it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

enum {
	CREW_MAX = 12
};

TAILQ_HEAD(tasks, task);

/* The first member of whatever the job calls a task. */
struct task {
	TAILQ_ENTRY(task) link;
	struct tasks finished; /* those between it and the next that is not */
	bool is_taken;
	size_t weight; /* the memory that its result holds; 0 if there is nothing to collect */
};

/* One of the threads. */
struct hand {
	struct crew *crew;
	size_t number; /* below CREW_MAX */
};

struct crew_job {
	void *context;
	void (*work)(void *context, const struct hand *hand, struct task *task, struct tasks *more);
	/* On one thread at a time. Returns whether to go on. */
	bool (*collect)(void *context, const struct task *task);
	void (*discard)(struct task *task);
};

/* Takes over the task. It starts on the caller's thread alone, and leaves no other behind. */
void crew_run(const struct crew_job *job, struct task *first);

/* Tells of work at hand, in rough microseconds. Threads are started as it mounts up. */
void crew_expect(const struct hand *hand, size_t effort);

/* Whether no more will be collected. */
bool crew_is_done(const struct crew *crew);
