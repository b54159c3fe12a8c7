/* The revisions of MCP, and what a client has said of itself. */
#pragma once

#include "codec/json.h"

enum feature {
	MCP_HANDSHAKE = 1 << 0,
	MCP_STATELESS = 1 << 1,
	MCP_BATCHES = 1 << 2,
	MCP_ANNOTATIONS = 1 << 3,
	MCP_PROGRESS_TEXT = 1 << 4,
	MCP_TITLES = 1 << 5,
	MCP_STRUCTURED = 1 << 6,
	MCP_ELICITATION = 1 << 7,
	MCP_TITLED_CHOICES = 1 << 8,
	MCP_ERRORS_WITHOUT_ID = 1 << 9,
};

struct client {
	const char *revision;
	unsigned features; /* the revision's, less what the client does not offer */
	char name[64];	   /* for the record: "mcp:claude-code" */
};

/* From the parameters of initialize. NULL, or a revision that is unknown, gives the latest. */
struct client client_of_handshake(struct json_object *params);

/*
 * From a request's _meta; one that is not of the stateless era leaves *out alone.
 * Fails with ERR_UNSUPPORTED for a revision that is unknown.
 */
int client_of_meta(struct json_object *meta, struct client *out, struct error *err);

/* The revisions that _meta may name. */
struct json_object *client_stateless_revisions(void);

#define MCP_META(key) "io.modelcontextprotocol/" key
