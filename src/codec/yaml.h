/* Files that people edit: YAML, read into JSON values that remember their lines. */
#pragma once

#include "codec/json.h"

struct document {
	const char *name; /* for messages: its path, or "role builder" */
	struct json_object *value;
	struct document_lines *lines; /* NULL for one that did not come from text */
};

enum {
	YAML_BYTES_MAX = 8 << 20,
};

/*
 * Untrusted text, in UTF-8 or UTF-16, that holds one document of YAML 1.2's core scalars. An empty
 * one, anchors, tags, repeated keys and NULs are refused. An error starts with "NAME:LINE: ".
 */
int yaml_decode(struct arena *arena, const char *name, struct span text, struct document *out,
		struct error *err);
int yaml_read(struct arena *arena, const char *path, struct document *out, struct error *err);

/* Puts "NAME:LINE: " before the error, for the member at a JSON pointer such as "/rules/0/id". */
void yaml_blame(const struct document *document, const char *pointer, struct error *err);

#define fail_at(...) (yaml_blame(__VA_ARGS__), -1)

/* Checks the member at a pointer ("" for the whole) against a schema, and blames the right line. */
int yaml_check(const struct document *document, const char *pointer, struct json_object *schema,
	       struct error *err);

/* Appends text that yaml_decode() reads as the same value, which must hold no NUL. */
void yaml_encode(struct buf *out, struct json_object *value);

void release_document(struct document *document);
