/* The statuses of a run, and the moves between them. */
#pragma once

#include <stdbool.h>

enum status {
	STATUS_UNKNOWN, /* no move leads to it or from it */
	STATUS_CREATED,
	STATUS_QUEUED,
	STATUS_PREPARING,
	STATUS_RUNNING,
	STATUS_TOOL_EXECUTING,
	STATUS_WAITING_EXPERT_APPROVAL,
	STATUS_WAITING_CLIENT_APPROVAL,
	STATUS_WAITING_CLIENT_INPUT,
	STATUS_VALIDATING,
	STATUS_REVIEWING,
	STATUS_PAUSED,
	STATUS_COMPLETED,
	STATUS_FAILED,
	STATUS_CANCELLED,
	STATUS_COUNT
};

const char *status_name(enum status status);

/* The name may be NULL. */
enum status status_find(const char *name);

bool status_may_move(enum status from, enum status to);

/* Whether it waits for a person. */
bool status_is_waiting(enum status status);

/* Whether the run is over: no move leads on. */
bool status_is_final(enum status status);
