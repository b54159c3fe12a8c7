#include "mcp/tickets.h"

#include <stdlib.h>
#include <string.h>

/* Calls that get the same question are identical, so one copy of them will do. */
static struct json_object *share_params(const struct tickets *tickets, const struct form *form,
					struct json_object *params)
{
	for (size_t i = 0; i < TICKETS_MAX; i++) {
		const struct ticket *ticket = &tickets->ring[i];

		if (ticket->params && strcmp(ticket->form.question, form->question) == 0)
			return json_object_get(ticket->params);
	}
	return json_object_get(params);
}

struct id ticket_issue(struct tickets *tickets, const struct rpc_request *call, struct form form)
{
	if (!tickets->ring)
		tickets->ring = must_have(calloc(TICKETS_MAX, sizeof(*tickets->ring)));
	struct ticket *ticket = &tickets->ring[tickets->issued++ % TICKETS_MAX];

	release_json(&ticket->params);
	*ticket = (struct ticket){ id_new("ticket"), form, call->client,
				   share_params(tickets, &form, call->params) };
	return ticket->name;
}

static bool agrees(const struct ticket *ticket, const struct rpc_request *call, const char *key)
{
	return json_equal(json_get(ticket->params, key), json_get(call->params, key));
}

bool ticket_redeem(struct tickets *tickets, const struct rpc_request *call, struct form *out)
{
	const char *name = json_get_text(call->params, "requestState");

	for (size_t i = 0; name && tickets->ring && i < TICKETS_MAX; i++) {
		struct ticket *ticket = &tickets->ring[i];

		if (ticket->params && strcmp(ticket->name.text, name) == 0 &&
		    strcmp(ticket->client.name, call->client.name) == 0 &&
		    agrees(ticket, call, "name") && agrees(ticket, call, "arguments")) {
			*out = ticket->form;
			release_json(&ticket->params);
			return true;
		}
	}
	return false;
}

void release_tickets(struct tickets *tickets)
{
	for (size_t i = 0; tickets->ring && i < TICKETS_MAX; i++)
		release_json(&tickets->ring[i].params);
	free(tickets->ring);
}
