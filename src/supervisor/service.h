/* A run that serves tools: its cage holds the capability shell, and a way in makes the calls. */
#pragma once

#include <event2/event.h>

#include "gateway/gate.h"
#include "manifest/options.h"

struct service {
	const char *kind;	/* of the run: "mcp" or "call" */
	struct strings command; /* for the record */
	bool may_prompt;	/* on the terminal */

	/* The cage stands and the catalogue is frozen. The standard streams are the way in's. */
	void (*begin)(void *context, struct gate *gate, struct event_base *base);
	/* Asked after each turn of the loop: the exit status, or -1 to go on. */
	int (*status)(void *context);
	/* May be NULL. Only after begin: every call has ended; the gate and the loop are about to
	 * go. */
	void (*end)(void *context);
	void *context;
};

/* A caller's `waits` hook that tells the user, on standard error, how to answer. */
void service_say_waiting(void *context, const struct question *question);

/* The catalogue that such a run would have, by building its cage. It records nothing. */
int service_try(struct arena *arena, const struct options *options, struct catalogue *out,
		struct error *err);

/* Like supervise(). The run also ends by a timeout, a cancel or a signal. */
int supervise_service(struct arena *arena, const struct options *options,
		      const struct service *service);
