#include "mcp/batch.h"

#include <stdlib.h>

struct batch {
	struct link whole;
	size_t unfinished;
	struct json_object *responses;
};

static void pass_on(void *context, struct json_object *message)
{
	struct batch *batch = context;

	batch->whole.send(batch->whole.context, message);
}

static void gather(void *context, struct json_object *response)
{
	struct batch *batch = context;

	if (response)
		json_push(batch->responses, json_object_get(response));
	if (--batch->unfinished)
		return;
	batch->whole.finish(batch->whole.context,
			    json_count(batch->responses) ? batch->responses : NULL);
	release_json(&batch->responses);
	free(batch);
}

struct link batch_link(struct link whole, size_t count)
{
	struct batch *batch = must_have(malloc(sizeof(*batch)));

	*batch = (struct batch){ whole, count, json_new_array() };
	return (struct link){ pass_on, gather, batch };
}
