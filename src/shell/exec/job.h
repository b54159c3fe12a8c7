/* One program, from its start until nothing that it started is alive. */
#pragma once

#include <pthread.h>

#include "shell/exec/excerpt.h"
#include "shell/exec/order.h"

enum {
	JOB_STREAMS = 2
};

struct job {
	int64_t request_id;
	int keeper, pipes[JOB_STREAMS];
	int64_t started_ms;
	size_t cap;	  /* on the output that is held */
	int news;	  /* an eventfd that is readable while there is output or an end; or -1 */
	struct buf fresh; /* room for a read */

	pthread_mutex_t lock; /* over all that follows */
	struct excerpt output[JOB_STREAMS];
	bool has_ended, timed_out;
	int status;
	int64_t duration_ms;
};

#define JOB_NONE                                                                                   \
	((struct job){ .keeper = -1,                                                               \
		       .pipes = { -1, -1 },                                                        \
		       .news = -1,                                                                 \
		       .lock = PTHREAD_MUTEX_INITIALIZER })

/*
 * Returns once the program has been executed. The request has yielded by then. The program is ended
 * at its timeout, or once stop is readable.
 */
int job_start(struct job *job, struct request *request, const struct order *order, int stop,
	      size_t cap, struct error *err);

/* Gathers output until the end. Meanwhile the program can keep this thread waiting. */
void job_watch(struct job *job);

/*
 * Moves the output so far into the reply, with the outcome. Returns whether the job has ended.
 * Another thread may be in job_watch().
 */
bool job_report(struct job *job, struct request *request);

void release_job(struct job *job);
