#include "control/status.h"

#include <string.h>

#define TO(status) (1U << STATUS_##status)

enum {
	TO_ABANDON = TO(FAILED) | TO(CANCELLED),
	TO_WAIT = TO(WAITING_EXPERT_APPROVAL) | TO(WAITING_CLIENT_APPROVAL) |
		  TO(WAITING_CLIENT_INPUT),
	TO_GO_ON = TO(RUNNING) | TO(TOOL_EXECUTING) | TO_WAIT | TO(PAUSED) | TO_ABANDON,
	TO_CONCLUDE = TO(VALIDATING) | TO(REVIEWING) | TO(COMPLETED),
};

static const struct {
	const char *name;
	unsigned moves; /* never to itself, whatever this says */
} statuses[STATUS_COUNT] = {
	[STATUS_UNKNOWN] = { "unknown" },
	[STATUS_CREATED] = { "created", TO(QUEUED) | TO(PREPARING) | TO_ABANDON },
	[STATUS_QUEUED] = { "queued", TO(PREPARING) | TO_ABANDON },
	[STATUS_PREPARING] = { "preparing", TO(RUNNING) | TO_WAIT | TO_ABANDON },
	[STATUS_RUNNING] = { "running", TO_GO_ON | TO_CONCLUDE },
	[STATUS_TOOL_EXECUTING] = { "tool_executing", TO_GO_ON },
	[STATUS_WAITING_EXPERT_APPROVAL] = { "waiting_expert_approval", TO_GO_ON },
	[STATUS_WAITING_CLIENT_APPROVAL] = { "waiting_client_approval", TO_GO_ON },
	[STATUS_WAITING_CLIENT_INPUT] = { "waiting_client_input", TO_GO_ON },
	[STATUS_VALIDATING] = { "validating", TO(RUNNING) | TO_CONCLUDE | TO_ABANDON },
	[STATUS_REVIEWING] = { "reviewing", TO(RUNNING) | TO(COMPLETED) | TO_ABANDON },
	/* A command can exit just as it is being frozen. */
	[STATUS_PAUSED] = { "paused", TO_GO_ON | TO(COMPLETED) },
	[STATUS_COMPLETED] = { "completed" },
	[STATUS_FAILED] = { "failed" },
	[STATUS_CANCELLED] = { "cancelled" },
};

const char *status_name(enum status status)
{
	return statuses[status].name;
}

enum status status_find(const char *name)
{
	for (enum status status = STATUS_CREATED; name && status < STATUS_COUNT; status++)
		if (strcmp(statuses[status].name, name) == 0)
			return status;
	return STATUS_UNKNOWN;
}

bool status_may_move(enum status from, enum status to)
{
	return from != to && statuses[from].moves & 1U << to;
}

bool status_is_waiting(enum status status)
{
	return TO_WAIT & 1U << status;
}

bool status_is_final(enum status status)
{
	return status != STATUS_UNKNOWN && !statuses[status].moves;
}
