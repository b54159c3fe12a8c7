/* JSON-RPC as MCP uses it. Results, parameters and data are taken over. */
#pragma once

#include "mcp/client.h"
#include "mcp/link.h"

enum rpc_code {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_METHOD_NOT_FOUND = -32601,
	RPC_INVALID_PARAMS = -32602,
	RPC_UNSUPPORTED_VERSION = -32022,
};

/* A message that came in. */
struct rpc_request {
	struct json_object *id; /* NULL if it has none that can be read */
	struct json_object *params;
	struct client client;
	struct link link;
};

bool rpc_is_id(struct json_object *value);
bool rpc_is_object(struct json_object *value);
bool rpc_has_text(struct json_object *object, const char *key, const char *expected);

/*
 * The id of a request that is JSON but that json_decode() refuses, such as one with half an emoji,
 * or NULL. Without it the client would wait for a response until it timed out.
 */
struct json_object *rpc_salvage_id(struct span text);

/* Adds an empty object as a member, and returns it, borrowed. */
struct json_object *rpc_nest(struct json_object *object, const char *key);

struct json_object *rpc_server_info(void);

/* Sends a request of the server's own, or without an id a notification. */
void rpc_send(const struct rpc_request *request, const char *id, const char *method,
	      struct json_object *params);

/* A request is finished by exactly one of these. */
void rpc_answer(const struct rpc_request *request, struct json_object *result);
void rpc_refuse(const struct rpc_request *request, enum rpc_code code, const char *message);
void rpc_refuse_with(const struct rpc_request *request, enum rpc_code code, const char *message,
		     struct json_object *data);
void rpc_drop(const struct rpc_request *request);
