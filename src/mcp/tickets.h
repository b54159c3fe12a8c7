/*
 * The questions that were put to stateless clients. All that travels as request state is a ticket's
 * random name, so a client can alter nothing. A ticket is good once, for the call that drew it.
 */
#pragma once

#include "base/id.h"
#include "gateway/gate.h"
#include "mcp/form.h"
#include "mcp/rpc.h"

enum {
	TICKETS_MAX = 256
};

struct ticket {
	struct id name; /* empty for a free place */
	struct form form;
	struct client client;
};

/* Zeroed, it is empty. When it is full, the oldest lapses. */
struct tickets {
	struct ticket *ring;
	size_t issued;
};

struct id ticket_issue(struct tickets *tickets, const struct rpc_request *call, struct form form);

/* Uses up the ticket that a call's request state names. False if it has none that is its own. */
bool ticket_redeem(struct tickets *tickets, struct gate *gate, const struct rpc_request *call,
		   struct form *out);

void release_tickets(struct tickets *tickets);
