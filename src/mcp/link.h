/* The way back to the sender of one message. Messages are borrowed. */
#pragma once

#include "codec/json.h"

struct link {
	/* A notification or request that belongs to the message. Never after finish. */
	void (*send)(void *context, struct json_object *message);
	/* Exactly once, perhaps much later; with NULL if no response is due. */
	void (*finish)(void *context, struct json_object *response);
	void *context;
};
