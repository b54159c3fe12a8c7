/* The supervisor's end of the line to the capability shell. docs/shell.md is the protocol. */
#pragma once

#include <event2/event.h>

#include "codec/frames.h"

struct tether {
	int requests, replies;
	struct frames frames;
	struct buf unsent;
	size_t sent;
	struct event *readable, *writable;

	/* The frame is the shell's word, and so an agent's at worst. */
	void (*hear)(void *context, const struct frame *frame);
	void *context;
};

#define TETHER_NONE ((struct tether){ -1, -1 })

/* Gives the shell's ends, which the caller closes. SIGPIPE is blocked. */
int tether_open(struct tether *tether, int *input, int *output, struct error *err);

/* Sends the manifest, and blocks a bounded time for the answer. */
int tether_greet(struct tether *tether, struct json_object *manifest, struct json_object **answer,
		 struct error *err);

/* Once hear is set. The cage, not this line, tells when the shell is gone. */
void tether_listen(struct tether *tether, struct event_base *base);

/* Never blocks. Fails if the request is larger than the shell takes. */
int tether_send(struct tether *tether, struct json_object *request, struct error *err);

void release_tether(struct tether *tether);
