/* What an MCP client says of itself, and a form that it fills in. Only "accept" can approve. */
#include "fuzz.h"

#include "base/text.h"
#include "mcp/form.h"

static void check_client(struct arena *arena, const struct client *client, enum feature era)
{
	assert(client->features & era);
	assert(text_starts(client->name, "mcp"));
	assert(strcmp(text_visible(arena, client->name), client->name) == 0);
}

static void fuzz(struct arena *arena, struct span input)
{
	static const struct form forms[] = { { .takes_text = true },
					     { .offers_likes = true },
					     { "" } };
	scoped(json) struct json_object *message = NULL;
	struct resolution resolution;
	struct client client = { 0 };
	struct error err;

	if (json_decode(input, &message, &err) < 0)
		return;
	if (client_of_meta(message, &client, &err) == 0 && client.revision)
		check_client(arena, &client, MCP_STATELESS);
	client = client_of_handshake(message);
	check_client(arena, &client, MCP_HANDSHAKE);
	array_each(form, forms) {
		if (!form_read(form, message, &resolution) || resolution.state != APPROVAL_APPROVED)
			continue;
		assert(same_bytes(json_get_span(message, "action"), span_of("accept")));
		assert(form->offers_likes || !resolution.for_run);
	}
}
