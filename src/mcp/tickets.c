#include "mcp/tickets.h"

#include <stdlib.h>
#include <string.h>

struct id ticket_issue(struct tickets *tickets, const struct rpc_request *call, struct form form)
{
	if (!tickets->ring)
		tickets->ring = must_have(calloc(TICKETS_MAX, sizeof(*tickets->ring)));
	struct ticket *ticket = &tickets->ring[tickets->issued++ % TICKETS_MAX];

	*ticket = (struct ticket){ id_new("ticket"), form, call->client };
	return ticket->name;
}

bool ticket_redeem(struct tickets *tickets, struct gate *gate, const struct rpc_request *call,
		   struct form *out)
{
	const char *name = json_get_text(call->params, "requestState");

	for (size_t i = 0; name && *name && tickets->ring && i < TICKETS_MAX; i++) {
		struct ticket *ticket = &tickets->ring[i];

		if (strcmp(ticket->name.text, name) == 0 &&
		    strcmp(ticket->client.name, call->client.name) == 0 &&
		    !gate_holds_another(gate, ticket->form.question,
					json_get_text(call->params, "name"),
					json_get(call->params, "arguments"))) {
			*out = ticket->form;
			ticket->name = (struct id){ 0 };
			return true;
		}
	}
	return false;
}

void release_tickets(struct tickets *tickets)
{
	free(tickets->ring);
}
