#include "base/processors.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

enum {
	HELPERS_MAX = 3,
	WORTH_A_HELPER = 128,
	PORTION = 16,
};

struct job {
	size_t count;
	void (*work)(void *context, size_t index);
	void *context;
	atomic_size_t next;
};

bool processors_other(cpu_set_t *out)
{
	int own = sched_getcpu();

	if (own < 0 || sched_getaffinity(0, sizeof(*out), out) < 0)
		return false;
	CPU_CLR((size_t)own, out);
	return CPU_COUNT(out) > 0;
}

static void *take_portions(void *shared)
{
	struct job *job = shared;

	for (size_t first; (first = atomic_fetch_add(&job->next, PORTION)) < job->count;)
		for (size_t index = first; index < MIN(first + PORTION, job->count); index++)
			job->work(job->context, index);
	return NULL;
}

void processors_share(size_t count, void (*work)(void *context, size_t index), void *context)
{
	struct job job = { count, work, context };
	size_t wanted = MIN(count / WORTH_A_HELPER, HELPERS_MAX), started = 0;
	pthread_t helpers[HELPERS_MAX];
	pthread_attr_t elsewhere;
	cpu_set_t others;

	if (wanted && processors_other(&others) && pthread_attr_init(&elsewhere) == 0) {
		wanted = MIN(wanted, (size_t)CPU_COUNT(&others));
		pthread_attr_setaffinity_np(&elsewhere, sizeof(others), &others);
		while (started < wanted &&
		       pthread_create(&helpers[started], &elsewhere, take_portions, &job) == 0)
			started++;
		pthread_attr_destroy(&elsewhere);
	}
	take_portions(&job);
	while (started)
		pthread_join(helpers[--started], NULL);
}
