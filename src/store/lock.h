/*
 * The writers' queue: an flock, which wakes its waiters at once and dies with its holder.
 * Ctrl-Z takes effect only after the holder has let go, so it cannot stall the others.
 */
#pragma once

#include <signal.h>

struct lock {
	int fd;
	sigset_t signals_before;
};

/*
 * Returns -1 and sets errno, to ETIMEDOUT once the time is up.
 * While it waits it borrows the signal SIGRTMAX.
 */
int lock_take(struct lock *lock, int fd, int patience_ms);
void lock_drop(struct lock *lock);

/* Puts off Ctrl-Z and its kin until stops_allow(). */
sigset_t stops_defer(void);
void stops_allow(const sigset_t *signals_before);
