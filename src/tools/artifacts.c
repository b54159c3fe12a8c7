/* The tools that read and add to the run's own artifacts. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/glob.h"
#include "base/scoped.h"
#include "base/text.h"
#include "base/units.h"
#include "control/evidence.h"
#include "store/artifacts.h"
#include "store/blobs.h"
#include "tools/tools.h"

enum {
	PAGE_BYTES = 256 << 10,
	FILE_MAX = 64 << 20,
};

/*
 * The newest of that id or label; NULL if this run has none. A question is for the approver alone:
 * its diff may show a file that the agent may not read.
 */
static int find_artifact(struct call *call, const struct artifact **out, struct error *err)
{
	size_t count;
	void *rows;

	if (table_select(record_store(call->record), &call->arena, &artifact_table,
			 "WHERE run_id = $1 AND (id = $2 OR label = $2) AND kind <> '" KIND_QUESTION
			 "' ORDER BY seq DESC LIMIT 1",
			 VALUES(value_text(call->manifest->id.text),
				value_text(json_get_text(call->arguments, "artifact"))),
			 &rows, &count, err) < 0)
		return -1;
	*out = count ? rows : NULL;
	return 0;
}

static int describe_read(struct call *call, struct error *err)
{
	const char *name = json_get_text(call->arguments, "artifact");
	const struct artifact *artifact;

	call->summary = arena_printf(&call->arena, "read the artifact %s", name);
	if (find_artifact(call, &artifact, err) < 0)
		return -1;
	if (!artifact && (text_starts(name, "art_") || text_starts(name, "call_")))
		call->action.facts |= FACT_CROSS_SCOPE;
	return 0;
}

/* The part of a blob that was asked for. */
struct window {
	int64_t lines_before, lines_left;
	int64_t start; /* of the text */
	struct buf text;
};

static void release_window(struct window *window)
{
	release_buf(&window->text);
}

static bool is_full(const struct window *window)
{
	return !window->lines_left || window->text.size > PAGE_BYTES;
}

static void take_piece(struct window *window, struct span piece)
{
	for (size_t size; piece.size && !is_full(window);
	     piece = (struct span){ piece.data + size, piece.size - size }) {
		const char *end = memchr(piece.data, '\n', piece.size);

		size = end ? (size_t)(end + 1 - piece.data) : piece.size;
		if (window->lines_before) {
			window->start += (int64_t)size;
			window->lines_before -= end != NULL;
		} else {
			buf_add(&window->text, piece.data, size);
			window->lines_left -= end != NULL;
		}
	}
}

static int finish_read(struct call *call, struct json_object *result __attribute__((unused)),
		       struct span body __attribute__((unused)), struct error *err)
{
	scoped(window) struct window window = {
		.start = json_get_int(call->arguments, "byteOffset"),
		.lines_before = MAX(json_get_int(call->arguments, "offset") - 1, 0),
		.lines_left = json_get_int(call->arguments, "limit") ?: INT64_MAX,
	};
	const struct artifact *artifact;

	if (find_artifact(call, &artifact, err) < 0)
		return -1;
	if (!artifact)
		return fail(err, ERR_NOT_FOUND, "this run has no artifact of that id or label");
	for (int64_t at = window.start; at < artifact->size && !is_full(&window);
	     at += PAGE_BYTES) {
		scoped(buf) struct buf piece = { 0 };

		if (blob_peek(record_store(call->record), artifact->hash, at, PAGE_BYTES, &piece,
			      err) < 0)
			return -1;
		take_piece(&window, buf_span(&piece));
	}
	struct span text = buf_span(&window.text);

	if (!text.size && artifact->size)
		return fail(err, ERR_INVALID,
			    "that is past the end: the artifact has %" PRId64 " bytes",
			    artifact->size);
	text.size = utf8_boundary(text, MIN(text.size, PAGE_BYTES));
	int64_t next = window.start + (int64_t)text.size;

	json_set_text(call->data, "artifact", artifact->id);
	json_set_int(call->data, "size", artifact->size);
	json_set_bool(call->data, "truncated", next < artifact->size);
	reply_bytes(call, "text", text);
	if (next < artifact->size) {
		json_set_int(call->data, "nextByteOffset", next);
		reply_note(call,
			   "cut at byte %" PRId64 " of %" PRId64
			   "; go on with byteOffset alone: %" PRId64,
			   next, artifact->size, next);
	}
	call->outcome = size_format(&call->arena, (int64_t)text.size);
	return 0;
}

static const char artifact_read_schema[] = SCHEMA({
	"type": "object",
	"properties": {
		"artifact": { "type": "string", "description": "its id or label" },
		"offset": { "type": "integer", "minimum": 0,
			"description": "the first line, counted from 1" },
		"limit": { "type": "integer", "minimum": 1,
			"description": "the most lines to return" },
		"byteOffset": { "type": "integer", "minimum": 0,
			"description": "the byte at which line 1 starts" }
	},
	"required": ["artifact"],
	"additionalProperties": false
});

const struct tool artifact_read_tool = {
	.name = "artifact_read",
	.title = "Read an artifact",
	.description =
		"Reads an artifact of this run, such as the whole of an output that was cut. Secrets in it are masked.",
	.schema = artifact_read_schema,
	.risk = RISK_LOW,
	.contexts = CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_READ,
	.traits = TOOL_READS_ONLY | TOOL_IDEMPOTENT,
	.named_by = "artifact_read",
	.describe = describe_read,
	.finish = finish_read,
};

static int describe_write(struct call *call, struct error *err)
{
	const char *label = json_get_text(call->arguments, "label");
	bool has_text = json_get(call->arguments, "text");

	if (has_text == (json_get(call->arguments, "path") != NULL))
		return fail(err, ERR_INVALID, "give either text or path");
	/* Nobody is to take an agent's artifact for durward's own evidence. */
	if (glob_match_any("apr_* art_* call_*", label))
		return fail(err, ERR_INVALID, "a label cannot start with apr_, art_ or call_");
	call->summary = arena_printf(&call->arena, "keep %s as the artifact %s",
				     has_text ? "a text" : call_path(call, "path"), label);
	if (has_text) {
		release_json(&call->operation);
		return 0;
	}
	json_object_object_del(call->operation, "label");
	json_set_int(call->operation, "maxBytes", FILE_MAX);
	return 0;
}

static int finish_write(struct call *call, struct json_object *result, struct span body,
			struct error *err)
{
	struct output output = { json_get_text(call->arguments, "label"),
				 result ? body : json_get_span(call->arguments, "text") };

	if (call_keep_file(call, &output, err) < 0)
		return -1;
	json_set_text(call->data, "artifact", output.label);
	json_set_int(call->data, "size", (int64_t)output.head.size);
	call->outcome = size_format(&call->arena, (int64_t)output.head.size);
	buf_printf(&call->text, "%s: kept, %s\n", output.label, call->outcome);
	return 0;
}

static const char artifact_write_schema[] = SCHEMA({
	"type": "object",
	"properties": {
		"label": { "type": "string", "minLength": 1, "maxLength": 200,
			"description": "its name, such as report.md" },
		"text": { "type": "string", "description": "its content" },
		"path": { "type": "string",
			"description": "in place of text, a file of up to 64 MiB" }
	},
	"required": ["label"],
	"additionalProperties": false
});

const struct tool artifact_write_tool = {
	.name = "artifact_write",
	.title = "Keep an artifact",
	.description = "Keeps a text or a file in the run's record, as a result for the user.",
	.schema = artifact_write_schema,
	.risk = RISK_LOW,
	.contexts = CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_WRITE,
	.traits = TOOL_EXPOSES,
	.named_by = "artifact_write",
	.paths = { "path" },
	.contents = "text",
	.operation = "artifact_read",
	.describe = describe_write,
	.finish = finish_write,
};
