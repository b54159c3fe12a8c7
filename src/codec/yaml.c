#include "codec/yaml.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <yaml.h>

#include "base/file.h"
#include "codec/schema.h"
#include "codec/yaml_scalar.h"

#define QUOTE_IT "if it is text, put it in quotes"

enum {
	TAGS_MAX = 64
};

/* A tree of the same shape as the value. A member's line is that of its key. */
struct document_lines {
	size_t line;
	const char *key;
	struct json_object *value; /* only while it is read */
	struct {
		LIST_OF(struct document_lines);
	} inside;
};

struct reader {
	struct arena *arena;
	struct span text;
	yaml_parser_t parser;
	yaml_event_t event;
	size_t fed, line, values;
	struct error *err;
};

static int read_node(struct reader *reader, int depth, struct document_lines *node);

static size_t line_at(struct span text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset && i < text.size; i++)
		line += text.data[i] == '\n';
	return line;
}

/*
 * libyaml compares each %TAG with all those before it, and gives no event meanwhile. Holding back
 * its input is the only way to stop it.
 */
static int feed(void *context, unsigned char *buffer, size_t room, size_t *size)
{
	struct reader *reader = context;

	*size = MIN(room, reader->text.size - reader->fed);
	if (*size)
		memcpy(buffer, reader->text.data + reader->fed, *size);
	reader->fed += *size;
	return reader->parser.tag_directives.top - reader->parser.tag_directives.start <= TAGS_MAX;
}

static int explain(struct reader *reader)
{
	const yaml_parser_t *parser = &reader->parser;
	const char *problem =
		must_have((void *)parser->problem); /* only a lack of memory has none */
	const char *context = parser->context ?: "";

	reader->line = parser->error == YAML_READER_ERROR
			       ? line_at(reader->text, parser->problem_offset)
			       : parser->problem_mark.line + 1;
	if (strcmp(problem, "input error") == 0)
		return fail(reader->err, ERR_LIMIT, "there are too many %%TAG directives");
	if (strstr(context, "an alias"))
		return fail(reader->err, ERR_INVALID, "a value that starts with * needs quotes");
	if (strstr(problem, "cannot start any token"))
		return fail(
			reader->err, ERR_INVALID,
			"indent with spaces, not tabs, and quote a value that starts with @, %% or `");
	if (!*context)
		return fail(reader->err, ERR_INVALID, "%s", problem);
	return fail(reader->err, ERR_INVALID, "%s, %s that starts on line %zu", problem, context,
		    parser->context_mark.line + 1);
}

static int advance(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	if (!yaml_parser_parse(&reader->parser, &reader->event))
		return explain(reader);
	reader->line = reader->event.start_mark.line + 1;
	return 0;
}

/* To drop an anchor or a tag would turn `!important` and `&x` into nothing. */
static int refuse_properties(struct reader *reader, const yaml_char_t *anchor,
			     const yaml_char_t *tag)
{
	if (anchor)
		return fail(reader->err, ERR_INVALID,
			    "anchors (&) and aliases (*) are not supported; " QUOTE_IT);
	return tag ? fail(reader->err, ERR_INVALID, "tags (!) are not supported; " QUOTE_IT) : 0;
}

/* The event is a scalar or an alias. The text lasts until the next one. */
static int read_text(struct reader *reader, const char **out)
{
	const yaml_event_t *event = &reader->event;

	if (event->type == YAML_ALIAS_EVENT)
		return refuse_properties(reader, must_have(event->data.alias.anchor), NULL);
	if (event->type != YAML_SCALAR_EVENT)
		return fail(reader->err, ERR_INVALID,
			    "a key must be text, not a list or a mapping");
	*out = (const char *)event->data.scalar.value;
	if (strlen(*out) < event->data.scalar.length)
		return fail(reader->err, ERR_INVALID, "text must not hold a NUL character");
	return refuse_properties(reader, event->data.scalar.anchor, event->data.scalar.tag);
}

static int read_scalar(struct reader *reader, struct json_object **out)
{
	const char *text = "";

	if (read_text(reader, &text) < 0)
		return -1;
	if (reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
		return yaml_scalar(text, out, reader->err);
	*out = json_text(text);
	return 0;
}

static int read_item(struct reader *reader, int depth, struct document_lines *list)
{
	struct document_lines item = { reader->line };
	int status = read_node(reader, depth, &item);

	json_push(list->value, item.value);
	list_add(reader->arena, &list->inside, item);
	return status;
}

static int refuse_repeat(struct reader *reader, const struct document_lines *mapping,
			 const char *key)
{
	if (!json_object_object_get_ex(mapping->value, key, NULL))
		return 0;
	list_each(first, &mapping->inside)
		if (strcmp(first->key, key) == 0)
			error_set(reader->err, ERR_INVALID,
				  "the key '%.80s' is repeated; it is on line %zu already", key,
				  first->line);
	return -1;
}

static int read_member(struct reader *reader, int depth, struct document_lines *mapping)
{
	const char *key = "";

	if (read_text(reader, &key) < 0 || refuse_repeat(reader, mapping, key) < 0)
		return -1;
	struct document_lines member = { reader->line, arena_strdup(reader->arena, key) };
	int status = advance(reader) < 0 ? -1 : read_node(reader, depth, &member);

	json_set(mapping->value, member.key, member.value);
	list_add(reader->arena, &mapping->inside, member);
	return status;
}

/* Starts at the node's first event and ends at its last. The caller owns the value in any case. */
static int read_node(struct reader *reader, int depth, struct document_lines *node)
{
	const yaml_event_t *event = &reader->event;
	bool is_list = event->type == YAML_SEQUENCE_START_EVENT;
	bool is_mapping = event->type == YAML_MAPPING_START_EVENT;

	if ((reader->values += is_mapping ? JSON_OBJECT_COST : 1) > JSON_VALUES_MAX)
		return fail(reader->err, ERR_LIMIT, "there are too many values; the most is %d",
			    JSON_VALUES_MAX);
	if (!is_list && !is_mapping)
		return read_scalar(reader, &node->value);
	if (depth == JSON_DEPTH_MAX)
		return fail(reader->err, ERR_LIMIT, "this is nested more than %d deep",
			    JSON_DEPTH_MAX);
	if (is_list ? refuse_properties(reader, event->data.sequence_start.anchor,
					event->data.sequence_start.tag)
		    : refuse_properties(reader, event->data.mapping_start.anchor,
					event->data.mapping_start.tag))
		return -1;
	node->value = is_list ? json_new_array() : json_new_object();
	while (advance(reader) == 0) {
		if (event->type == YAML_SEQUENCE_END_EVENT || event->type == YAML_MAPPING_END_EVENT)
			return 0;
		if ((is_list ? read_item : read_member)(reader, depth + 1, node) < 0)
			break;
	}
	return -1;
}

/* Goes to the next event that is part of a value, or to the end. */
static int skip_markers(struct reader *reader)
{
	const yaml_event_t *event = &reader->event;

	do {
		if (advance(reader) < 0)
			return -1;
	} while (event->type == YAML_STREAM_START_EVENT ||
		 event->type == YAML_DOCUMENT_START_EVENT ||
		 event->type == YAML_DOCUMENT_END_EVENT ||
		 (event->type == YAML_SCALAR_EVENT &&
		  event->start_mark.index == event->end_mark.index));
	return 0;
}

static int read_stream(struct reader *reader, struct document_lines *root)
{
	if (reader->text.size > YAML_BYTES_MAX)
		return fail(reader->err, ERR_LIMIT, "it is larger than %d MiB",
			    YAML_BYTES_MAX >> 20);
	if (skip_markers(reader) < 0)
		return -1;
	if (reader->event.type == YAML_STREAM_END_EVENT) {
		reader->line = 1;
		return fail(reader->err, ERR_INVALID, "it is empty, or holds only comments");
	}
	root->line = reader->line;
	if (read_node(reader, 0, root) < 0 || skip_markers(reader) < 0)
		return -1;
	if (reader->event.type != YAML_STREAM_END_EVENT)
		return fail(reader->err, ERR_INVALID,
			    "a second document starts here; only one is read");
	return 0;
}

int yaml_decode(struct arena *arena, const char *name, struct span text, struct document *out,
		struct error *err)
{
	struct reader reader = { arena, text, .line = 1, .err = err };
	struct document_lines *root = arena_alloc(arena, sizeof(*root));

	must_have(yaml_parser_initialize(&reader.parser) ? root : NULL);
	yaml_parser_set_input(&reader.parser, feed, &reader);
	int status = read_stream(&reader, root);
	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	*out = (struct document){ arena_strdup(arena, name), root->value, root };
	if (status == 0)
		return 0;
	release_document(out);
	return fail_context(err, "%s:%zu", name, reader.line);
}

int yaml_read(struct arena *arena, const char *path, struct document *out, struct error *err)
{
	struct span text;

	*out = (struct document){ 0 };
	if (file_read(arena, AT_FDCWD, path, YAML_BYTES_MAX, &text, err) < 0)
		return -1;
	return yaml_decode(arena, path, text, out, err);
}

/* Takes "/KEY" off the front of a JSON pointer. */
static void take_key(const char **pointer, struct buf *key)
{
	const char *at = *pointer + 1;

	buf_cut(key, 0);
	for (; *at && *at != '/'; at++) {
		if (*at == '~' && at[1])
			buf_putc(key, *++at == '1' ? '/' : '~');
		else
			buf_putc(key, *at);
	}
	*pointer = at;
}

static const struct document_lines *lines_inside(const struct document_lines *node, const char *key)
{
	size_t index = strtoul(key, NULL, 10);

	if (index < node->inside.count && !node->inside.items[index].key)
		return &node->inside.items[index];
	list_each(member, &node->inside)
		if (member->key && strcmp(member->key, key) == 0)
			return member;
	return NULL;
}

void yaml_blame(const struct document *document, const char *pointer, struct error *err)
{
	scoped(buf) struct buf key = { 0 };
	size_t line = 0;

	/* For a member that is not there, the nearest one above it answers. */
	for (const struct document_lines *node = document->lines; node;) {
		line = node->line;
		if (!*pointer)
			break;
		take_key(&pointer, &key);
		node = lines_inside(node, buf_span(&key).data);
	}
	if (line)
		error_add_context(err, "%s:%zu", document->name, line);
	else
		error_add_context(err, "%s", document->name);
}

static struct json_object *value_at(struct json_object *value, const char *pointer)
{
	scoped(buf) struct buf key = { 0 };

	while (*pointer) {
		take_key(&pointer, &key);
		const char *name = buf_span(&key).data;
		value = json_count(value)
				? json_object_array_get_idx(value, strtoul(name, NULL, 10))
				: json_get(value, name);
	}
	return value;
}

int yaml_check(const struct document *document, const char *pointer, struct json_object *schema,
	       struct error *err)
{
	scoped(buf) struct buf fault = { 0 };

	buf_puts(&fault, pointer);
	if (schema_check(schema, value_at(document->value, pointer), &fault, err) < 0)
		return fail_at(document, fault.data, err);
	return 0;
}

void release_document(struct document *document)
{
	release_json(&document->value);
	document->lines = NULL;
}
