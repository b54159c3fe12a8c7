/* An MCP server for one client, of either era, on any transport. It decides nothing itself. */
#pragma once

#include "mcp/calls.h"

struct server {
	struct calls calls;
	struct client handshake; /* holds for each request that does not describe its client */
	struct client last;	 /* for an error about a message that cannot be read */
};

void server_start(struct server *server, struct gate *gate, struct event_base *base,
		  int64_t wait_ms);

/* message is untrusted, and borrowed: any JSON value. */
void server_receive(struct server *server, struct json_object *message, struct link link);

/* Answers a message that the transport could not decode. */
void server_refuse(const struct server *server, struct span text, const struct error *err,
		   struct link link);

/* Every call must have ended. */
void release_server(struct server *server);
