/* The tools that change files. Where one needs an approval, the shell's preview is its detail. */
#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "tools/tools.h"

static int describe_change(struct call *call, struct error *err __attribute__((unused)))
{
	bool moves = json_get(call->arguments, "to");

	call->summary = arena_printf(&call->arena, "%s %s%s%s", call->tool->name + strlen("file_"),
				     call_path(call, "path"), moves ? " to " : "",
				     moves ? call_path(call, "to") : "");
	return 0;
}

static const char *word_change(struct call *call, struct json_object *result)
{
	struct arena *arena = &call->arena;
	int64_t replaced = json_get_int(result, "replaced");

	if (call->tool == &file_write_tool)
		return arena_printf(arena, "%s, %s",
				    json_get_bool(result, "created") ? "created" : "replaced",
				    size_format(arena, json_get_int(result, "size")));
	if (call->tool == &file_move_tool)
		return arena_printf(arena, "moved to %s", json_get_text(result, "to"));
	if (call->tool == &file_delete_tool)
		return "deleted";
	if (replaced > 1)
		return arena_printf(arena, "edited in %" PRId64 " places", replaced);
	return arena_printf(arena, "edited at line %" PRId64, json_get_int(result, "line"));
}

static int finish_change(struct call *call, struct json_object *result,
			 struct span body __attribute__((unused)),
			 struct error *err __attribute__((unused)))
{
	json_adopt(call->data, result);
	call->outcome = word_change(call, result);
	buf_printf(&call->text, "%s: %s\n", json_get_text(result, "path"), call->outcome);
	return 0;
}

static const char file_write_schema[] = SCHEMA({
	"type": "object",
	"properties": {
		"path": { "type": "string",
			"description": "relative to the workspace, or absolute" },
		"text": { "type": "string", "description": "all of the file" }
	},
	"required": ["path", "text"],
	"additionalProperties": false
});

const struct tool file_write_tool = {
	.name = "file_write",
	.title = "Write a file",
	.description = "Makes a file, with any directories above it, or replaces one whole.",
	.schema = file_write_schema,
	.risk = RISK_MEDIUM,
	.contexts = CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_WRITE,
	.traits = TOOL_DESTROYS | TOOL_IDEMPOTENT | TOOL_WRITES,
	.need = NEED_WRITABLE,
	.paths = { "path" },
	.contents = "text",
	.operation = "file_write",
	.describe = describe_change,
	.finish = finish_change,
};

static const char file_edit_schema[] = SCHEMA({
	"type": "object",
	"properties": {
		"path": { "type": "string",
			"description": "relative to the workspace, or absolute" },
		"old": { "type": "string", "minLength": 1,
			"description": "text that the file holds exactly once" },
		"new": { "type": "string", "description": "what takes its place" },
		"all": { "type": "boolean", "description": "replace it wherever it stands" }
	},
	"required": ["path", "old", "new"],
	"additionalProperties": false
});

const struct tool file_edit_tool = {
	.name = "file_edit",
	.title = "Edit a file",
	.description = "Replaces one exact stretch of a file's text, and changes nothing else.",
	.schema = file_edit_schema,
	.risk = RISK_MEDIUM,
	.contexts = CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_WRITE,
	.traits = TOOL_DESTROYS | TOOL_EDITS | TOOL_EXPOSES,
	.need = NEED_WRITABLE,
	.paths = { "path" },
	.contents = "old new",
	.operation = "file_edit",
	.describe = describe_change,
	.finish = finish_change,
};

static const char file_move_schema[] = SCHEMA({
	"type": "object",
	"properties": {
		"path": { "type": "string", "description": "what to move" },
		"to": { "type": "string",
			"description": "its new path, which must be free" }
	},
	"required": ["path", "to"],
	"additionalProperties": false
});

const struct tool file_move_tool = {
	.name = "file_move",
	.title = "Move a file",
	.description = "Moves or renames a file or a directory. It never overwrites.",
	.schema = file_move_schema,
	.risk = RISK_MEDIUM,
	.contexts = CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_WRITE,
	.traits = TOOL_WRITES | TOOL_TAKES_TREE | TOOL_EXPOSES,
	.need = NEED_WRITABLE,
	.named_by = "file_move",
	.paths = { "path", "to" },
	.operation = "file_move",
	.describe = describe_change,
	.finish = finish_change,
};

static const char file_delete_schema[] = SCHEMA({
	"type": "object",
	"properties": {
		"path": { "type": "string", "description": "what to delete" },
		"recursive": { "type": "boolean",
			"description": "needed for a directory that is not empty" }
	},
	"required": ["path"],
	"additionalProperties": false
});

const struct tool file_delete_tool = {
	.name = "file_delete",
	.title = "Delete a file",
	.description = "Deletes a file, a symlink or a directory, for good.",
	.schema = file_delete_schema,
	.risk = RISK_DESTRUCTIVE,
	.contexts = CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_WRITE,
	.traits = TOOL_DESTROYS | TOOL_IDEMPOTENT | TOOL_WRITES | TOOL_TAKES_TREE,
	.need = NEED_WRITABLE,
	.named_by = "file_delete",
	.paths = { "path" },
	.operation = "file_delete",
	.describe = describe_change,
	.finish = finish_change,
};
