/*
 * The one road that every action takes:
 *
 *     schema, scope, role, policy, approval, record the intent, execute, mask, record the outcome
 *
 * The gate runs on its supervisor's event loop and never waits for a person or for the cage. Any
 * number of calls may be on the road. A way in knows each by the context that it gave.
 */
#pragma once

#include "control/approvals.h"
#include "gateway/tool.h"

struct gate;

enum reply_kind {
	REPLY_REFUSED, /* by scope, role, policy or a person; nothing was done */
	REPLY_UNKNOWN_TOOL,
	REPLY_INVALID, /* the arguments do not fit the schema */
	REPLY_FAILED,
	REPLY_CANCELLED,
	REPLY_DONE,
};

/* Lasts until the hook returns. */
struct reply {
	enum reply_kind kind;
	struct span text; /* for a model: valid UTF-8. A refusal says what would work */
	/* An object: the result, or {"error": {"code", "message", ...}}. */
	struct json_object *data;
};

/* A hook may be called before gate_call() returns, and may itself call the gate. */
struct caller {
	/* The call is held. The question lasts until the call ends or is left. */
	void (*waits)(void *context, const struct question *question);
	/* Exactly once, unless the call is left. */
	void (*ends)(void *context, const struct reply *reply);
	void *context;
};

const struct catalogue *gate_catalogue(const struct gate *gate);

/* name and arguments are untrusted, and borrowed; arguments may be any JSON value, or NULL. */
void gate_call(struct gate *gate, const char *name, struct json_object *arguments,
	       struct caller caller);

/* Withdraws the call's question, or stops its work. It ends, perhaps later and perhaps as done. */
void gate_cancel(struct gate *gate, void *context);

/*
 * Lets go of a call that is waiting for a person; returns false, and does nothing, for any other.
 * Its question stays open, and nothing is done even if it is approved, until an identical call
 * comes. That one takes its place, and uses the answer.
 */
bool gate_leave(struct gate *gate, void *context);

/*
 * Passes on a person's answer that came by the way in, such as "mcp:claude-code". Fails if the
 * question is not this run's, or another answer was first.
 */
int gate_answer(struct gate *gate, const char *id, struct resolution resolution, const char *by,
		struct error *err);
