#include "mcp/listing.h"

enum {
	REACHES_OUTSIDE = CONTEXT_MESSAGE_SEND | CONTEXT_INTEGRATION_READ |
			  CONTEXT_INTEGRATION_WRITE | CONTEXT_CHANNEL_SEND |
			  CONTEXT_BROWSER_ACTION | CONTEXT_NETWORK_CONNECT,
};

static struct json_object *annotate(const struct tool *tool)
{
	struct json_object *hints = json_new_object();

	json_set_text(hints, "title", tool->title);
	json_set_bool(hints, "readOnlyHint", tool->traits & TOOL_READS_ONLY);
	json_set_bool(hints, "destructiveHint", tool->traits & TOOL_DESTROYS);
	json_set_bool(hints, "idempotentHint", tool->traits & TOOL_IDEMPOTENT);
	json_set_bool(hints, "openWorldHint", tool->contexts & REACHES_OUTSIDE);
	return hints;
}

struct json_object *listing_of(const struct catalogue *catalogue, const struct client *client)
{
	struct json_object *tools = json_new_array();

	list_each(offer, &catalogue->offers) {
		struct json_object *entry = json_new_object();

		json_set_text(entry, "name", offer->tool->name);
		if (client->features & MCP_TITLES)
			json_set_text(entry, "title", offer->tool->title);
		json_set_text(entry, "description", offer->description);
		json_set(entry, "inputSchema", json_object_get(offer->schema));
		if (client->features & MCP_ANNOTATIONS)
			json_set(entry, "annotations", annotate(offer->tool));
		json_push(tools, entry);
	}
	return tools;
}
