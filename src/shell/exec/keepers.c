#include "shell/exec/keepers.h"

#include <pthread.h>

#include "base/scoped.h"
#include "cage/channel.h"
#include "cage/namespaces.h"
#include "cage/spawner.h"

enum {
	IDLE_MAX = 4
};

static struct {
	pthread_mutex_t lock; /* over the idle ones, and each exchange with the spawner */
	int spawner;
	int pidfd;	      /* of a spawner that the shell forked; or -1 */
	struct error absence; /* why there is no spawner */
	bool has_first;	      /* the answer that comes unasked has been read */
	int idle[IDLE_MAX];
	size_t idle_count;
} pool = { PTHREAD_MUTEX_INITIALIZER, -1, -1 };

void keepers_begin(int spawner)
{
	pool.spawner = spawner >= 0 ? spawner : spawner_launch(&pool.pidfd, &pool.absence);
}

/* *passed is the descriptor that came with the word, or -1. */
static int await_ready(int channel, int *passed, struct error *err)
{
	struct message report;

	if (!channel_receive(channel, &report, passed))
		return fail(err, ERR_SYSTEM,
			    "the process that starts programs was killed, as by a memory limit");
	if (report.type == REPORT_READY)
		return 0;
	*err = report.error;
	return -1;
}

static int ask_spawner(int *keeper, struct error *err)
{
	if (pool.spawner < 0) {
		*err = pool.absence;
		return -1;
	}
	if (pool.has_first)
		channel_tell(pool.spawner, ORDER_KEEPER, 0);
	pool.has_first = true;
	return await_ready(pool.spawner, keeper, err);
}

int keepers_take(struct error *err)
{
	scoped(fd) int keeper = -1;
	scoped(fd) int nothing = -1;

	pthread_mutex_lock(&pool.lock);
	bool is_new = !pool.idle_count;
	if (!is_new)
		keeper = pool.idle[--pool.idle_count];
	bool has_failed = is_new && ask_spawner(&keeper, err) < 0;
	pthread_mutex_unlock(&pool.lock);

	if (has_failed || (is_new && await_ready(keeper, &nothing, err) < 0))
		return -1;
	return take_fd(&keeper);
}

void keepers_give_back(int keeper)
{
	pthread_mutex_lock(&pool.lock);
	if (pool.idle_count < IDLE_MAX)
		pool.idle[pool.idle_count++] = take_fd(&keeper);
	pthread_mutex_unlock(&pool.lock);
	release_fd(&keeper);
}

void keepers_end(void)
{
	while (pool.idle_count)
		release_fd(&pool.idle[--pool.idle_count]);
	release_fd(&pool.spawner);
	if (pool.pidfd >= 0)
		namespaces_reap(pool.pidfd);
	release_fd(&pool.pidfd);
}
