#include "store/lock.h"

#include <errno.h>
#include <sys/file.h>
#include <time.h>

#include "base/clock.h"

sigset_t stops_defer(void)
{
	sigset_t stops, before;

	sigemptyset(&stops);
	sigaddset(&stops, SIGTSTP);
	sigaddset(&stops, SIGTTIN);
	sigaddset(&stops, SIGTTOU);
	sigprocmask(SIG_BLOCK, &stops, &before);
	return before;
}

void stops_allow(const sigset_t *signals_before)
{
	sigprocmask(SIG_SETMASK, signals_before, NULL);
}

static void interrupt(int signal __attribute__((unused)))
{
}

/* flock() has no timeout, so a timer interrupts it. */
static int wait_for_turn(int fd, int patience_ms)
{
	/* It repeats, in case it first fires just outside the call. */
	const struct itimerspec schedule = {
		.it_value = { patience_ms / 1000, patience_ms % 1000 * 1000000L },
		.it_interval = { .tv_nsec = 10000000 },
	};
	struct sigevent alarm = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX };
	int64_t deadline = clock_steady_ms() + patience_ms;
	struct sigaction action_before;
	sigset_t borrowed, signals_before;
	timer_t timer;
	int result;

	if (timer_create(CLOCK_MONOTONIC, &alarm, &timer) < 0)
		return -1;
	sigemptyset(&borrowed);
	sigaddset(&borrowed, SIGRTMAX);
	sigaction(SIGRTMAX, &(struct sigaction){ .sa_handler = interrupt }, &action_before);
	sigprocmask(SIG_UNBLOCK, &borrowed, &signals_before);
	timer_settime(timer, 0, &schedule, NULL);
	do
		result = flock(fd, LOCK_EX);
	while (result < 0 && errno == EINTR && clock_steady_ms() < deadline);
	int cause = errno == EINTR ? ETIMEDOUT : errno;

	timer_delete(timer);
	sigprocmask(SIG_SETMASK, &signals_before, NULL);
	sigaction(SIGRTMAX, &action_before, NULL);
	errno = cause;
	return result;
}

int lock_take(struct lock *lock, int fd, int patience_ms)
{
	*lock = (struct lock){ fd, stops_defer() };
	if (flock(fd, LOCK_EX | LOCK_NB) == 0 ||
	    (errno == EWOULDBLOCK && wait_for_turn(fd, patience_ms) == 0))
		return 0;
	stops_allow(&lock->signals_before);
	return -1;
}

void lock_drop(struct lock *lock)
{
	flock(lock->fd, LOCK_UN);
	stops_allow(&lock->signals_before);
}
