#include "mcp/rpc.h"

#include <json-c/json_tokener.h>
#include <string.h>

#include "base/scoped.h"
#include "base/text.h"

/* json-c's reader has no bound of its own on memory. */
enum {
	SALVAGE_BYTES_MAX = 256 << 10,
	SALVAGE_DEPTH_MAX = 1024,
};

bool rpc_is_id(struct json_object *value)
{
	return json_object_is_type(value, json_type_string) || json_is_number(value);
}

bool rpc_is_object(struct json_object *value)
{
	return json_object_is_type(value, json_type_object);
}

bool rpc_has_text(struct json_object *object, const char *key, const char *expected)
{
	const char *text = json_get_text(object, key);

	return text && strcmp(text, expected) == 0;
}

struct json_object *rpc_salvage_id(struct span text)
{
	if (text.size > SALVAGE_BYTES_MAX || !utf8_valid(text))
		return NULL;
	struct json_tokener *tokener = must_have(json_tokener_new_ex(SALVAGE_DEPTH_MAX));

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	scoped(json) struct json_object *message =
		json_tokener_parse_ex(tokener, text.data, (int)text.size);
	struct json_object *id = json_get(message, "id"), *sound = NULL;
	struct error err;

	json_tokener_free(tokener);
	if (!json_get(message, "method") || !rpc_is_id(id) ||
	    json_decode(json_encode(id), &sound, &err) < 0)
		return NULL;
	return sound;
}

struct json_object *rpc_nest(struct json_object *object, const char *key)
{
	struct json_object *member = json_new_object();

	json_set(object, key, member);
	return member;
}

struct json_object *rpc_server_info(void)
{
	struct json_object *info = json_new_object();

	json_set_text(info, "name", "durward");
	json_set_text(info, "version", DURWARD_VERSION);
	return info;
}

static struct json_object *new_message(void)
{
	struct json_object *message = json_new_object();

	json_set_text(message, "jsonrpc", "2.0");
	return message;
}

void rpc_send(const struct rpc_request *request, const char *id, const char *method,
	      struct json_object *params)
{
	scoped(json) struct json_object *message = new_message();

	if (id)
		json_set_text(message, "id", id);
	json_set_text(message, "method", method);
	json_set(message, "params", params);
	request->link.send(request->link.context, message);
}

static void respond(const struct rpc_request *request, const char *key, struct json_object *value)
{
	scoped(json) struct json_object *response = new_message();

	if (request->id || !(request->client.features & MCP_ERRORS_WITHOUT_ID))
		json_set(response, "id", json_object_get(request->id));
	json_set(response, key, value);
	request->link.finish(request->link.context, response);
}

void rpc_answer(const struct rpc_request *request, struct json_object *result)
{
	if (request->client.features & MCP_STATELESS) {
		if (!json_get(result, "resultType"))
			json_set_text(result, "resultType", "complete");
		json_set(rpc_nest(result, "_meta"), MCP_META("serverInfo"), rpc_server_info());
	}
	respond(request, "result", result);
}

void rpc_refuse_with(const struct rpc_request *request, enum rpc_code code, const char *message,
		     struct json_object *data)
{
	struct json_object *error = json_new_object();

	json_set_int(error, "code", code);
	json_set_text(error, "message", message);
	if (data)
		json_set(error, "data", data);
	respond(request, "error", error);
}

void rpc_refuse(const struct rpc_request *request, enum rpc_code code, const char *message)
{
	rpc_refuse_with(request, code, message, NULL);
}

void rpc_drop(const struct rpc_request *request)
{
	request->link.finish(request->link.context, NULL);
}
