#include "supervisor/feed.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/scoped.h"
#include "supervisor/bypass.h"

enum {
	/* A command that has read this much is taken to read on, and is fed ahead. */
	EXACT_MAX = 1 << 20
};

/* Removes from the caller's pipe what the command has read, or all that it was shown. */
static void catch_up(struct feed *feed, bool all)
{
	int unread = 0;

	if (!feed->shown)
		return;
	if (!all)
		ioctl(feed->to, FIONREAD, &unread);
	size_t size = feed->shown - MIN((size_t)unread, feed->shown);
	scoped(fd) int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

	splice(feed->from, NULL, null, NULL, size, SPLICE_F_NONBLOCK);
	feed->taken += size;
	feed->shown = 0;
	if (feed->taken >= EXACT_MAX) {
		bypass_widen(feed->from);
		bypass_widen(feed->to);
	}
}

void feed_stop(struct feed *feed)
{
	if (!feed->running)
		return;
	catch_up(feed, false);
	event_del(feed->readable);
	event_del(feed->writable);
	release_fd(&feed->to);
	feed->running = false;
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct feed *feed = context;
	bool is_exact = feed->taken < EXACT_MAX;
	ssize_t moved = is_exact ? tee(fd, feed->to, EXACT_MAX, SPLICE_F_NONBLOCK)
				 : splice(fd, NULL, feed->to, NULL, EXACT_MAX, SPLICE_F_NONBLOCK);

	(void)what;
	if (moved == 0 || (moved < 0 && errno != EAGAIN)) {
		feed_stop(feed);
		return;
	}
	if (is_exact && moved > 0)
		feed->shown = (size_t)moved;
	else
		bypass_gather(moved);
	event_add(is_exact || moved < 0 ? feed->writable : feed->readable, NULL);
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
	struct feed *feed = context;
	struct pollfd state = { fd };

	(void)what;
	/* An error, which says that the command has closed its end. */
	if (poll(&state, 1, 0) > 0) {
		feed_stop(feed);
		return;
	}
	catch_up(feed, true);
	event_add(feed->readable, NULL);
}

void feed_start(struct feed *feed, int from, int to, struct event_base *base)
{
	*feed = (struct feed){ from, to, .running = true };
	/* A pipe that holds one piece has room only when that piece has been read. */
	fcntl(to, F_SETPIPE_SZ, 1);
	feed->readable = must_have(event_new(base, from, EV_READ, on_readable, feed));
	feed->writable = must_have(event_new(base, to, EV_WRITE, on_writable, feed));
	event_add(feed->readable, NULL);
}

void release_feed(struct feed *feed)
{
	if (!feed->readable)
		return;
	feed_stop(feed);
	event_free(feed->readable);
	event_free(feed->writable);
}
