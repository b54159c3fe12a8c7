/*
 * json-c, with the rules that durward needs: what is built here is always valid UTF-8, and
 * running out of memory aborts. Setters take over the value that they are given.
 */
#pragma once

#include <json-c/json_object.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/list.h"

struct json_object *json_new_object(void);
struct json_object *json_new_array(void);

/* A string, or null for NULL. A byte that is not UTF-8 becomes the four characters \xNN. */
struct json_object *json_text(const char *text);
struct json_object *json_texts(const struct strings *texts);

/* A string of bytes that are known to be valid UTF-8. They may hold NULs. */
struct json_object *json_span(struct span text);

void json_set(struct json_object *object, const char *key, struct json_object *value);
void json_set_text(struct json_object *object, const char *key, const char *text);
void json_set_int(struct json_object *object, const char *key, int64_t number);
void json_set_bool(struct json_object *object, const char *key, bool truth);
void json_push(struct json_object *array, struct json_object *value);

/*
 * Getters borrow. A missing member, or one of another type, reads as NULL, 0 or false.
 *
 * A string may hold \u0000, which would cut a C string short. Only the span getters read such a
 * one; to the text getters it is missing. So pass untrusted arguments by json_refuse_nul() first.
 */
struct json_object *json_get(struct json_object *object, const char *key);
const char *json_get_text(struct json_object *object, const char *key);
struct span json_get_span(struct json_object *object, const char *key);
int64_t json_get_int(struct json_object *object, const char *key);
bool json_get_bool(struct json_object *object, const char *key);

/* Copies of the strings in a member that is an array; none at all if one holds a NUL. */
struct strings json_get_texts(struct arena *arena, struct json_object *object, const char *key);

/* The same for a value that is at hand. */
const char *json_as_text(struct json_object *value);
struct span json_as_span(struct json_object *value);

/* 5.0 is an integer too, up to 2^53, past which a number written so may have been rounded. */
bool json_is_int(struct json_object *value);
bool json_is_number(struct json_object *value);

/* Zero for what is not an array. */
size_t json_count(struct json_object *array);

/* Declares `item` as each element of an array in turn, and `item_index` as its place. */
// NOLINTBEGIN(bugprone-macro-parentheses): item is a declarator
#define json_each(item, array)                                                                     \
	for (size_t item##_index = 0, item##_done = 0; !item##_done; item##_done = 1)              \
		for (struct json_object * item;                                                    \
		     item##_index < json_count(array) &&                                           \
		     (item = json_object_array_get_idx(array, item##_index), true);                \
		     item##_index++)
// NOLINTEND(bugprone-macro-parentheses)

/* Numbers are equal by value, and the order of keys does not count. */
bool json_equal(struct json_object *a, struct json_object *b);

/* Whether a string in it, at any depth, holds a NUL. */
bool json_holds_nul(struct json_object *value);

/* Fails, naming the member, if one holds a NUL and is not among the space-separated spared. */
int json_refuse_nul(struct json_object *object, const char *spared, struct error *err);

/* Appends "/KEY" to a JSON pointer, with / and ~ escaped. */
void json_pointer_add(struct buf *pointer, const char *key);

/* Compact text, valid until the value changes or is released. */
struct span json_encode(struct json_object *value);

enum {
	JSON_BYTES_MAX = 256 << 20,
	JSON_DEPTH_MAX = 32,
	JSON_VALUES_MAX =
		500000, /* an object counts as JSON_OBJECT_COST, for the memory it takes */
	JSON_OBJECT_COST = 5,
};

/*
 * Parses untrusted text that is exactly one value. json-c keeps the last of a repeated key and
 * clamps a huge integer, so judge and execute the value, never the
 * text.
 */
int json_decode(struct span text, struct json_object **out, struct error *err);

void release_json(struct json_object **value);
