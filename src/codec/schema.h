/*
 * A subset of JSON Schema 2020-12, for tools' arguments, the shell's operations, policies and
 * roles: type, enum, const, anyOf, properties, required, additionalProperties, items, the bounds on
 * numbers, lengths, items and properties, and annotations. An integer is what json_is_int() says.
 */
#pragma once

#include "codec/json.h"

/* Fails, naming the keyword, if the schema uses one that schema_check() does not know. */
int schema_vet(struct json_object *schema, struct error *err);

/*
 * The value is untrusted; the schema would pass schema_vet(). The sentence names the member at
 * fault, and for an unknown key or choice the nearest valid one. If pointer is given, that
 * member's JSON pointer is appended to it.
 */
int schema_check(struct json_object *schema, struct json_object *value, struct buf *pointer,
		 struct error *err);

/* A schema that is part of the program, written as SCHEMA({ "type": "object" }). */
#define SCHEMA(...) #__VA_ARGS__

/* Parses such text; the caller owns the value. A mistake in it aborts. */
struct json_object *schema_load(const char *text);
