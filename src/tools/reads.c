/* The four tools that every run has. */
#include <inttypes.h>
#include <sys/param.h>

#include "base/units.h"
#include "tools/tools.h"

enum {
	ITEMS_SHOWN = 500,
	BYTES_SHOWN = 48 << 10,
	LISTING_MAX = 1 << 20,
	/* Past this, counting lines from the start would make paging slow. */
	LINES_COUNTED_BYTES = 16 << 20,
};

static int describe_read(struct call *call, struct error *err __attribute__((unused)))
{
	if (!json_get_int(call->operation, "offset"))
		json_object_object_del(call->operation, "offset");
	call->summary = arena_printf(&call->arena, "read %s", call_path(call, "path"));
	return 0;
}

static int finish_read(struct call *call, struct json_object *result, struct span body,
		       struct error *err __attribute__((unused)))
{
	int64_t next_byte = json_get_int(result, "nextByteOffset");
	int64_t next_line = json_get_int(result, "nextOffset");
	int64_t size = json_get_int(result, "size");
	bool by_line = next_line && next_byte < LINES_COUNTED_BYTES &&
		       !json_get_int(call->arguments, "byteOffset");

	json_adopt(call->data, result);
	reply_bytes(call, "text", body);
	if (json_get_bool(result, "truncated"))
		reply_note(call, "cut at byte %" PRId64 " of %" PRId64 "; go on with %s: %" PRId64,
			   next_byte, size, by_line ? "offset" : "byteOffset alone",
			   by_line ? next_line : next_byte);
	call->outcome = size_format(&call->arena, (int64_t)body.size);
	return 0;
}

static const char file_read_schema[] = SCHEMA({
	"type": "object",
	"properties": {
		"path": { "type": "string",
			"description": "relative to the workspace, or absolute" },
		"offset": { "type": "integer", "minimum": 0,
			"description": "the first line, counted from 1" },
		"limit": { "type": "integer", "minimum": 1,
			"description": "the most lines to return" },
		"byteOffset": { "type": "integer", "minimum": 0,
			"description": "the byte at which line 1 starts" },
		"maxBytes": { "type": "integer", "minimum": 4, "maximum": 16777216,
			"description": "the most bytes to return" }
	},
	"required": ["path"],
	"additionalProperties": false
});

const struct tool file_read_tool = {
	.name = "file_read",
	.title = "Read a file",
	.description =
		"Reads a file, up to 256 KiB at a time. A reply that is cut says how to go on.",
	.schema = file_read_schema,
	.risk = RISK_LOW,
	.contexts = CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_READ,
	.traits = TOOL_READS_ONLY | TOOL_IDEMPOTENT,
	.paths = { "path" },
	.operation = "file_read",
	.describe = describe_read,
	.finish = finish_read,
};

static int describe_listing(struct call *call, struct error *err __attribute__((unused)))
{
	const char *sought =
		json_get_text(call->arguments, "pattern") ?: json_get_text(call->arguments, "glob");
	const char *path = call_path(call, "path");

	json_set_int(call->operation, "maxItems", ITEMS_SHOWN);
	json_set_int(call->operation, "maxShownBytes", BYTES_SHOWN);
	json_set_int(call->operation, "maxBytes", LISTING_MAX);
	call->summary =
		sought ? arena_printf(&call->arena, "%s %s in %s", call->tool->name, sought, path)
		       : arena_printf(&call->arena, "list %s", path);
	return 0;
}

static int finish_listing(struct call *call, struct json_object *result, struct span body,
			  struct error *err)
{
	size_t shown = MIN((size_t)json_get_int(result, "shownBytes"), body.size);
	struct strings notes = json_get_texts(&call->arena, result, "notes");
	int64_t count = json_get_int(result, "count");
	bool has_more = json_get_bool(result, "truncated");

	json_adopt(call->data, result);
	json_object_object_del(call->data, "shownBytes");
	json_object_object_del(call->data, "notes");
	call_add_bytes(&call->text, (struct span){ body.data, shown });
	if (!count)
		reply_note(call, "nothing was found");
	if (shown < body.size) {
		const char *label =
			call_keep(call, "listing", (struct output){ .head = body }, err);

		if (!label)
			return -1;
		json_set_bool(call->data, "truncated", true);
		json_set_text(call->data, "artifact", label);
		reply_note(call, "cut; narrow the request. %s %" PRId64 " are in the artifact %s",
			   has_more ? "The first" : "All", count, label);
	}
	list_each(note, &notes)
		reply_note(call, "%s", *note);
	call->outcome =
		arena_printf(&call->arena, "%s%" PRId64 " found", has_more ? "over " : "", count);
	return 0;
}

static const char dir_list_schema[] = SCHEMA({
	"type": "object",
	"properties": { "path": { "type": "string",
		"description": "by default the workspace" } },
	"additionalProperties": false
});

const struct tool dir_list_tool = {
	.name = "dir_list",
	.title = "List a directory",
	.description = "Lists the entries of one directory, with their types and sizes.",
	.schema = dir_list_schema,
	.risk = RISK_LOW,
	.contexts = CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_READ,
	.traits = TOOL_READS_ONLY | TOOL_IDEMPOTENT | TOOL_WALKS,
	.paths = { "path" },
	.operation = "dir_list",
	.describe = describe_listing,
	.finish = finish_listing,
};

static const char search_schema[] = SCHEMA({
	"type": "object",
	"properties": {
		"pattern": { "type": "string", "minLength": 1,
			"description": "literal, unless regex is set" },
		"path": { "type": "string",
			"description": "a file or a directory; by default the workspace" },
		"regex": { "type": "boolean",
			"description": "take the pattern as a Perl-style regular expression" },
		"ignoreCase": { "type": "boolean" },
		"glob": { "type": "string",
			"description": "only files that match, such as *.{c,h}" },
		"context": { "type": "integer", "minimum": 0, "maximum": 100,
			"description": "lines to show before and after" },
		"ignored": { "type": "boolean", "description": "search ignored files too" }
	},
	"required": ["pattern"],
	"additionalProperties": false
});

const struct tool search_tool = {
	.name = "search",
	.title = "Search in files",
	.description =
		"Finds the lines that hold a text, in the files that .gitignore does not name.",
	.schema = search_schema,
	.risk = RISK_LOW,
	.contexts = CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_READ,
	.traits = TOOL_READS_ONLY | TOOL_IDEMPOTENT | TOOL_WALKS | TOOL_EXPOSES,
	.paths = { "path" },
	.operation = "search",
	.describe = describe_listing,
	.finish = finish_listing,
};

static const char find_schema[] =
	SCHEMA({
	"type": "object",
	"properties": {
		"glob": { "type": "string", "minLength": 1,
			"description": "such as *.c, at any depth, or src/**/*.{c,h}" },
		"path": { "type": "string",
			"description": "where to start; by default the workspace" },
		"ignored": { "type": "boolean", "description": "list ignored paths too" }
	},
	"required": ["glob"],
	"additionalProperties": false
});

const struct tool find_tool = {
	.name = "find",
	.title = "Find files by name",
	.description = "Lists the paths that match a glob, but not those that .gitignore names.",
	.schema = find_schema,
	.risk = RISK_LOW,
	.contexts = CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_READ,
	.traits = TOOL_READS_ONLY | TOOL_IDEMPOTENT | TOOL_WALKS,
	.paths = { "path" },
	.operation = "find",
	.describe = describe_listing,
	.finish = finish_listing,
};
