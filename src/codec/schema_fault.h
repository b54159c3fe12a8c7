/* Private to the schema checker: the names of types, and the sentences for what does not fit. */
#pragma once

#include "codec/json.h"

/* Where a fault is written. One that is only being tried has none. */
struct report {
	struct buf *pointer;
	struct error *err;
};

/* A value, its schema, and the way down to it. */
struct place {
	struct json_object *schema, *value;
	const struct place *parent;
	const char *key; /* NULL for an item */
	size_t index;
	const struct report *report;
};

/* Like json_object_get_type(), but an integer is a json_type_double too. */
enum json_type kind_of(struct json_object *value);

/* Sets of types, as bits. A rule that names anything but types has none. */
unsigned types_of(struct json_object *value);
unsigned types_named(struct json_object *rule);

/* Each fills in the place's report, if it has one, and returns -1. */
PRINTF_LIKE(2) int reject(const struct place *place, const char *format, ...);
int reject_type(const struct place *place, unsigned wanted);
int reject_other(const struct place *place, struct json_object *wanted);
int reject_choice(const struct place *place, struct json_object *rule);
int reject_missing(const struct place *place, struct json_object *key);
int reject_key(const struct place *member, struct json_object *properties);
