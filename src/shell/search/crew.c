#include "shell/search/crew.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/processors.h"

enum {
	WORTH_A_THREAD = 400,
	/* Past this weight of results that wait for a slow task, no later one is started. */
	AHEAD_MAX = 8 << 20,
};

struct crew {
	const struct crew_job *job;

	/* The first hand's alone. */
	struct hand hands[CREW_MAX];
	pthread_t threads[CREW_MAX];
	size_t size, effort;
	bool is_complete;

	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t change;
	struct tasks unfinished;
	size_t ahead;
	atomic_bool is_done;
};

bool crew_is_done(const struct crew *crew)
{
	return atomic_load_explicit(&crew->is_done, memory_order_relaxed);
}

static struct task *next_task(struct crew *crew)
{
	struct task *task = TAILQ_FIRST(&crew->unfinished);

	while (task && task->is_taken && crew->ahead <= AHEAD_MAX)
		task = TAILQ_NEXT(task, link);
	return task && !task->is_taken ? task : NULL;
}

static void collect(struct crew *crew, struct tasks *finished)
{
	for (struct task *task = TAILQ_FIRST(finished), *next; task; task = next) {
		next = TAILQ_NEXT(task, link);
		crew->ahead -= task->weight;
		if (!crew->is_done && !crew->job->collect(crew->job->context, task))
			crew->is_done = true;
		crew->job->discard(task);
	}
}

static void finish(struct crew *crew, struct task *task, struct tasks *more)
{
	struct task *before = TAILQ_PREV(task, tasks, link), *last = task;
	struct tasks finished = TAILQ_HEAD_INITIALIZER(finished);

	for (struct task *added; (added = TAILQ_FIRST(more)); last = added) {
		TAILQ_REMOVE(more, added, link);
		TAILQ_INIT(&added->finished);
		TAILQ_INSERT_AFTER(&crew->unfinished, last, added, link);
	}
	TAILQ_REMOVE(&crew->unfinished, task, link);
	crew->ahead += task->weight;
	if (task->weight)
		TAILQ_INSERT_TAIL(&finished, task, link);
	struct tasks *heir = last == task ? &finished : &last->finished;

	TAILQ_CONCAT(heir, &task->finished, link);
	if (!task->weight)
		crew->job->discard(task);
	if (before)
		TAILQ_CONCAT(&before->finished, &finished, link);
	else
		collect(crew, &finished);
}

static void *serve(void *own)
{
	const struct hand *hand = own;
	struct crew *crew = hand->crew;

	pthread_mutex_lock(&crew->lock);
	while (!crew->is_done && !TAILQ_EMPTY(&crew->unfinished)) {
		struct tasks more = TAILQ_HEAD_INITIALIZER(more);
		struct task *task = next_task(crew);

		if (!task) {
			pthread_cond_wait(&crew->change, &crew->lock);
			continue;
		}
		task->is_taken = true;
		pthread_mutex_unlock(&crew->lock);
		crew->job->work(crew->job->context, hand, task, &more);
		pthread_mutex_lock(&crew->lock);
		finish(crew, task, &more);
		pthread_cond_broadcast(&crew->change);
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

static bool has_work_to_spare(struct crew *crew)
{
	pthread_mutex_lock(&crew->lock);
	bool has = next_task(crew) != NULL;
	pthread_mutex_unlock(&crew->lock);
	return has;
}

static bool hire(struct crew *crew)
{
	struct hand *hand = &crew->hands[crew->size];
	pthread_attr_t elsewhere;
	cpu_set_t others;

	if (crew->size == CREW_MAX || !processors_other(&others) ||
	    crew->size > (size_t)CPU_COUNT(&others) || pthread_attr_init(&elsewhere) != 0)
		return false;
	*hand = (struct hand){ crew, crew->size };
	pthread_attr_setaffinity_np(&elsewhere, sizeof(others), &others);
	bool is_hired = pthread_create(&crew->threads[crew->size], &elsewhere, serve, hand) == 0;

	pthread_attr_destroy(&elsewhere);
	crew->size += is_hired;
	return is_hired;
}

void crew_expect(const struct hand *hand, size_t effort)
{
	struct crew *crew = hand->crew;

	if (hand->number)
		return;
	crew->effort += effort;
	while (!crew->is_complete && crew->effort >= crew->size * WORTH_A_THREAD &&
	       has_work_to_spare(crew))
		crew->is_complete = !hire(crew);
}

void crew_run(const struct crew_job *job, struct task *first)
{
	struct crew crew = {
		.job = job,
		.hands = { { &crew, 0 } },
		.size = 1,
		.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
		.change = PTHREAD_COND_INITIALIZER,
		.unfinished = TAILQ_HEAD_INITIALIZER(crew.unfinished),
	};

	TAILQ_INIT(&first->finished);
	TAILQ_INSERT_TAIL(&crew.unfinished, first, link);
	serve(&crew.hands[0]);
	while (--crew.size)
		pthread_join(crew.threads[crew.size], NULL);
	for (struct task *task = TAILQ_FIRST(&crew.unfinished), *next; task; task = next) {
		next = TAILQ_NEXT(task, link);
		collect(&crew, &task->finished);
		job->discard(task);
	}
}
