#include "mcp/client.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "mcp/rpc.h"

enum {
	SINCE_2025_03 = MCP_ANNOTATIONS | MCP_PROGRESS_TEXT,
	SINCE_2025_06 = SINCE_2025_03 | MCP_TITLES | MCP_STRUCTURED | MCP_ELICITATION,
	SINCE_2025_11 = SINCE_2025_06 | MCP_TITLED_CHOICES | MCP_ERRORS_WITHOUT_ID,
};

/* Latest first. */
static const struct revision {
	const char *name;
	unsigned features;
} revisions[] = {
	{ "2026-07-28", MCP_STATELESS | SINCE_2025_11 },
	{ "2025-11-25", MCP_HANDSHAKE | SINCE_2025_11 },
	{ "2025-06-18", MCP_HANDSHAKE | SINCE_2025_06 },
	{ "2025-03-26", MCP_HANDSHAKE | SINCE_2025_03 | MCP_BATCHES },
	{ "2024-11-05", MCP_HANDSHAKE },
};

/* Without a name, the era's latest. */
static const struct revision *find_revision(enum feature era, const char *name)
{
	array_each(revision, revisions)
		if ((revision->features & era) && (!name || strcmp(revision->name, name) == 0))
			return revision;
	return NULL;
}

/* Elicitation that names no mode means forms. */
static bool shows_forms(struct json_object *capabilities)
{
	struct json_object *modes = json_get(capabilities, "elicitation");

	return rpc_is_object(modes) && (json_get(modes, "form") || !json_get(modes, "url"));
}

static struct client describe(const struct revision *revision, struct json_object *capabilities,
			      struct json_object *info)
{
	struct client client = { revision->name, revision->features, "mcp" };
	const char *name = json_get_text(info, "name");

	if (!shows_forms(capabilities))
		client.features &= ~(unsigned)MCP_ELICITATION;
	if (name)
		snprintf(client.name, sizeof(client.name), "mcp:%s", name);
	for (char *byte = client.name; *byte; byte++)
		if (!isprint((unsigned char)*byte))
			*byte = '?';
	return client;
}

struct client client_of_handshake(struct json_object *params)
{
	const struct revision *asked =
		find_revision(MCP_HANDSHAKE, json_get_text(params, "protocolVersion"));

	return describe(asked ? asked : must_have((void *)find_revision(MCP_HANDSHAKE, NULL)),
			json_get(params, "capabilities"), json_get(params, "clientInfo"));
}

int client_of_meta(struct json_object *meta, struct client *out, struct error *err)
{
	struct json_object *capabilities = json_get(meta, MCP_META("clientCapabilities"));
	const char *name = json_get_text(meta, MCP_META("protocolVersion"));

	if (!capabilities && !json_get(meta, MCP_META("protocolVersion")))
		return 0;
	if (!name)
		return fail(err, ERR_INVALID,
			    "_meta needs the string " MCP_META("protocolVersion"));
	const struct revision *revision = find_revision(MCP_STATELESS, name);
	if (!revision)
		return fail(err, ERR_UNSUPPORTED, "Unsupported protocol version");
	if (!rpc_is_object(capabilities))
		return fail(err, ERR_INVALID,
			    "_meta needs the object " MCP_META("clientCapabilities"));
	*out = describe(revision, capabilities, json_get(meta, MCP_META("clientInfo")));
	return 0;
}

struct json_object *client_stateless_revisions(void)
{
	struct json_object *names = json_new_array();

	array_each(revision, revisions)
		if (revision->features & MCP_STATELESS)
			json_push(names, json_text(revision->name));
	return names;
}
