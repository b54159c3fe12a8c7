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

void json_set(struct json_object *object, const char *key, struct json_object *value);
void json_set_text(struct json_object *object, const char *key, const char *text);
void json_set_int(struct json_object *object, const char *key, int64_t number);
void json_set_bool(struct json_object *object, const char *key, bool truth);
void json_push(struct json_object *array, struct json_object *value);

/* Getters borrow. A missing member, or one of another type, reads as NULL or 0. */
struct json_object *json_get(struct json_object *object, const char *key);
const char *json_get_text(struct json_object *object, const char *key);
int64_t json_get_int(struct json_object *object, const char *key);

/* Copies of the strings in a member that is an array. */
struct strings json_get_texts(struct arena *arena, struct json_object *object, const char *key);

/* Compact text, valid until the value changes or is released. */
struct span json_encode(struct json_object *value);

/* Parses untrusted text that is exactly one value, nested at most 32 deep. */
int json_decode(struct span text, struct json_object **out, struct error *err);

void release_json(struct json_object **value);
