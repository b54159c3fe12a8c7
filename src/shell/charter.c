#include "shell/charter.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/scoped.h"
#include "codec/schema.h"

enum {
	TIMEOUT_MAX_MS = 30 * 60 * 1000,
	OUTPUT_MAX = 8 << 20,
};

/* clang-format off */
static const char manifest_schema[] = SCHEMA({
	"type": "object",
	"properties": {
		"protocol": { "type": "integer" },
		"operations": { "type": "array", "items": { "type": "string" } },
		"cwd": { "type": "string" },
		"read": { "type": "array", "items": { "type": "string" } },
		"write": { "type": "array", "items": { "type": "string" } },
		"writeScopes": { "type": "array", "items": {
			"type": "object",
			"properties": {
				"glob": { "type": "string" },
				"typed": { "type": "string" },
				"access": { "enum": ["allowed", "partial-only", "denied"] }
			},
			"required": ["glob", "access"],
			"additionalProperties": false
		} },
		"programs": { "type": "object", "additionalProperties": { "type": "string" } },
		"env": { "type": "array", "items": { "type": "string" } },
		"network": { "type": "string" },
		"maxTimeoutMs": { "type": "integer", "minimum": 1 },
		"maxOutputBytes": { "type": "integer", "minimum": 1 }
	},
	"required": ["protocol", "operations", "cwd"],
	"additionalProperties": false
});
/* clang-format on */

static int make_clean(struct arena *arena, const char *key, const char **path, struct error *err)
{
	const char *plain = path_unquote(arena, *path);

	if (*plain != '/')
		return fail(err, ERR_INVALID, "%s: %s is not an absolute path", key, *path);
	*path = path_clean(arena, plain);
	return 0;
}

static int read_trees(struct arena *arena, struct json_object *manifest, const char *key,
		      struct strings *out, struct error *err)
{
	*out = json_get_texts(arena, manifest, key);
	list_each(tree, out)
		if (make_clean(arena, key, tree, err) < 0)
			return -1;
	return 0;
}

static int read_scopes(struct arena *arena, struct json_object *array, struct scopes *out,
		       struct error *err)
{
	json_each(item, array) {
		struct scope scope = { .glob = json_get_text(item, "glob") };

		scope.typed = json_get_text(item, "typed") ?: scope.glob;
		scope_access_find(json_get_text(item, "access"), &scope.access);
		if (make_clean(arena, "writeScopes", &scope.glob, err) < 0)
			return -1;
		list_add(arena, out, scope);
	}
	return 0;
}

int charter_read(struct arena *arena, struct json_object *manifest, struct charter *out,
		 struct error *err)
{
	scoped(json) struct json_object *schema = schema_load(manifest_schema);
	int64_t protocol = json_get_int(manifest, "protocol");

	if (json_get(manifest, "protocol") && protocol != SHELL_PROTOCOL)
		return fail(err, ERR_INVALID, "this shell speaks only protocol %d", SHELL_PROTOCOL);
	if (schema_check(schema, manifest, NULL, err) < 0)
		return -1;
	/* A path that a NUL cut short would grant more than it says. */
	if (json_holds_nul(manifest))
		return fail(err, ERR_INVALID, "a string in it holds a NUL byte");
	if (!json_get(manifest, "programs"))
		json_set(manifest, "programs", json_new_object());
	*out = (struct charter){
		.cwd = json_get_text(manifest, "cwd"),
		.programs = json_get(manifest, "programs"),
		.env = json_get_texts(arena, manifest, "env"),
		.network = json_get_text(manifest, "network") ?: "off",
		.timeout_max_ms = json_get_int(manifest, "maxTimeoutMs") ?: TIMEOUT_MAX_MS,
		.output_max = json_get_int(manifest, "maxOutputBytes") ?: OUTPUT_MAX,
	};
	list_each(variable, &out->env)
		*variable = path_unquote(arena, *variable);
	if (make_clean(arena, "cwd", &out->cwd, err) < 0 ||
	    read_trees(arena, manifest, "read", &out->read, err) < 0 ||
	    read_trees(arena, manifest, "write", &out->write, err) < 0)
		return -1;
	return read_scopes(arena, json_get(manifest, "writeScopes"), &out->scopes, err);
}
