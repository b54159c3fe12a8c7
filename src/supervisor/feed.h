/*
 * Feeds the command from the caller's pipe, which it must not hold: whoever has one end of a pipe
 * can open the other, and the next reader may be a shell.
 *
 * At first each piece is only shown to the command, and leaves the caller's pipe once it has been
 * read. So a command that reads little or nothing leaves the rest for the next program.
 */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

struct feed {
	int from, to; /* `to` is taken over */
	struct event *readable, *writable;
	size_t shown; /* in both pipes */
	size_t taken;
	bool running;
};

void feed_start(struct feed *feed, int from, int to, struct event_base *base);
void feed_stop(struct feed *feed);
void release_feed(struct feed *feed);
