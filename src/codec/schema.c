#include "codec/schema.h"

#include <json-c/linkhash.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "codec/schema_fault.h"

#define UNUSED __attribute__((unused))

/* What a keyword's own value must look like. */
struct form {
	const char *phrase;
	bool (*fits)(struct json_object *rule);
	int (*vet_inside)(struct json_object *rule, struct error *err);
};

struct keyword {
	const char *name;
	const struct form *form;
	int (*check)(const struct place *place, const struct keyword *keyword,
		     struct json_object *rule);
	enum json_type subject; /* the values that it judges; json_type_null for all */
	unsigned allowed;	/* how a value may compare with its bound */
	const char *unit;
};

enum {
	LESS = 1,
	SAME = 2,
	MORE = 4,
};

static int check(const struct place *place);

static int check_type(const struct place *place, const struct keyword *keyword UNUSED,
		      struct json_object *rule)
{
	unsigned wanted = types_named(rule);

	return wanted & types_of(place->value) ? 0 : reject_type(place, wanted);
}

static int check_const(const struct place *place, const struct keyword *keyword UNUSED,
		       struct json_object *rule)
{
	return json_equal(rule, place->value) ? 0 : reject_other(place, rule);
}

static int check_enum(const struct place *place, const struct keyword *keyword UNUSED,
		      struct json_object *rule)
{
	json_each(choice, rule)
		if (json_equal(choice, place->value))
			return 0;
	return reject_choice(place, rule);
}

/* A number's value, or how many characters, items or keys. long double holds any int64_t. */
static long double measure(struct json_object *value)
{
	struct span text = json_as_span(value);
	size_t count = json_count(value);

	if (json_object_is_type(value, json_type_int))
		return json_object_get_int64(value);
	if (json_object_is_type(value, json_type_double))
		return json_object_get_double(value);
	if (json_object_is_type(value, json_type_object))
		return json_object_object_length(value);
	for (size_t i = 0; i < text.size; i++)
		count += (text.data[i] & 0xc0) != 0x80;
	return count;
}

static int check_bound(const struct place *place, const struct keyword *keyword,
		       struct json_object *rule)
{
	static const char *const relations[] = {
		[LESS] = "below",
		[SAME | LESS] = "at most",
		[SAME | MORE] = "at least",
		[MORE] = "above",
	};
	long double actual = measure(place->value), bound = measure(rule);

	if (keyword->allowed & 1U << ((actual >= bound) + (actual > bound)))
		return 0;
	if (!keyword->unit)
		return reject(place, "must be %s %.16Lg, not %.16Lg", relations[keyword->allowed],
			      bound, actual);
	if (actual == 0 && bound == 1)
		return reject(place, "must not be empty");
	return reject(place, "must have %s %.0Lf %s%s, not %.0Lf", relations[keyword->allowed],
		      bound, keyword->unit, bound == 1 ? "" : "s", actual);
}

static int check_items(const struct place *place, const struct keyword *keyword UNUSED,
		       struct json_object *rule)
{
	json_each(item, place->value)
		if (check(&(struct place){ rule, item, place, NULL, item_index, place->report }) <
		    0)
			return -1;
	return 0;
}

static int check_properties(const struct place *place, const struct keyword *keyword UNUSED,
			    struct json_object *rule)
{
	json_object_object_foreach(place->value, key, value) {
		struct place member = { json_get(rule, key), value, place, key, 0, place->report };

		if (member.schema && check(&member) < 0)
			return -1;
	}
	return 0;
}

static bool is_false(struct json_object *schema)
{
	return kind_of(schema) == json_type_boolean && !json_object_get_boolean(schema);
}

static int check_additional(const struct place *place, const struct keyword *keyword UNUSED,
			    struct json_object *rule)
{
	struct json_object *properties = json_get(place->schema, "properties");

	json_object_object_foreach(place->value, key, value) {
		struct place member = { rule, value, place, key, 0, place->report };

		if (json_get(properties, key))
			continue;
		if (is_false(rule))
			return reject_key(&member, properties);
		if (check(&member) < 0)
			return -1;
	}
	return 0;
}

static int check_required(const struct place *place, const struct keyword *keyword UNUSED,
			  struct json_object *rule)
{
	json_each(key, rule)
		if (!json_object_object_get_ex(place->value, json_as_text(key), NULL))
			return reject_missing(place, key);
	return 0;
}

/* If no form fits, the fault is that of the first one of the value's type. */
static int check_any(const struct place *place, const struct keyword *keyword UNUSED,
		     struct json_object *rule)
{
	struct place trial = *place, closest = *place;
	unsigned wanted = 0;

	trial.report = NULL;
	closest.schema = NULL;
	json_each(form, rule) {
		unsigned named = types_named(json_get(form, "type"));

		trial.schema = form;
		if (check(&trial) == 0)
			return 0;
		if (!closest.schema && (!named || named & types_of(place->value)))
			closest.schema = form;
		wanted |= named;
	}
	if (!place->report)
		return -1;
	return closest.schema ? check(&closest) : reject_type(place, wanted);
}

static bool is_anything(struct json_object *rule UNUSED)
{
	return true;
}

static bool is_types(struct json_object *rule)
{
	return types_named(rule);
}

static bool is_count(struct json_object *rule)
{
	return json_is_int(rule) && measure(rule) >= 0;
}

static bool is_filled_array(struct json_object *rule)
{
	return json_count(rule);
}

static bool is_names(struct json_object *rule)
{
	json_each(name, rule)
		if (!json_as_text(name))
			return false;
	return kind_of(rule) == json_type_array;
}

static bool is_object(struct json_object *rule)
{
	return kind_of(rule) == json_type_object;
}

static bool is_schema(struct json_object *rule)
{
	return is_object(rule) || kind_of(rule) == json_type_boolean;
}

static int vet_items(struct json_object *rule, struct error *err)
{
	json_each(schema, rule)
		if (schema_vet(schema, err) < 0)
			return -1;
	return 0;
}

static int vet_members(struct json_object *rule, struct error *err)
{
	json_object_object_foreach(rule, key, schema)
		if (schema_vet(schema, err) < 0)
			return fail_context(err, "%.80s", key);
	return 0;
}

static const struct form any_value = { "any value", is_anything };
static const struct form a_type = { "a type's name, or a list of them", is_types };
static const struct form a_number = { "a number", json_is_number };
static const struct form a_count = { "a count", is_count };
static const struct form some_values = { "a list of values", is_filled_array };
static const struct form some_names = { "a list of names", is_names };
static const struct form a_schema = { "one schema", is_schema, schema_vet };
static const struct form some_schemas = { "a list of schemas", is_filled_array, vet_items };
static const struct form named_schemas = { "an object of schemas", is_object, vet_members };

/* In the order of checking: a mistyped key explains a missing one, so it comes first. */
static const struct keyword keywords[] = {
	{ "type", &a_type, check_type, json_type_null },
	{ "additionalProperties", &a_schema, check_additional, json_type_object },
	{ "required", &some_names, check_required, json_type_object },
	{ "properties", &named_schemas, check_properties, json_type_object },
	{ "minProperties", &a_count, check_bound, json_type_object, SAME | MORE, "key" },
	{ "maxProperties", &a_count, check_bound, json_type_object, SAME | LESS, "key" },
	{ "minItems", &a_count, check_bound, json_type_array, SAME | MORE, "item" },
	{ "maxItems", &a_count, check_bound, json_type_array, SAME | LESS, "item" },
	{ "items", &a_schema, check_items, json_type_array },
	{ "minLength", &a_count, check_bound, json_type_string, SAME | MORE, "character" },
	{ "maxLength", &a_count, check_bound, json_type_string, SAME | LESS, "character" },
	{ "minimum", &a_number, check_bound, json_type_double, SAME | MORE },
	{ "maximum", &a_number, check_bound, json_type_double, SAME | LESS },
	{ "exclusiveMinimum", &a_number, check_bound, json_type_double, MORE },
	{ "exclusiveMaximum", &a_number, check_bound, json_type_double, LESS },
	{ "enum", &some_values, check_enum, json_type_null },
	{ "const", &any_value, check_const, json_type_null },
	{ "anyOf", &some_schemas, check_any, json_type_null },
	{ "title", &any_value },
	{ "description", &any_value },
	{ "default", &any_value },
	{ "examples", &any_value },
	{ "$schema", &any_value },
	{ "$comment", &any_value },
};

static int check(const struct place *place)
{
	enum json_type kind = kind_of(place->value);
	struct json_object *rule;

	if (is_false(place->schema))
		return reject(place, "is not allowed");
	array_each(keyword, keywords)
		if (keyword->check && (!keyword->subject || keyword->subject == kind) &&
		    json_object_object_get_ex(place->schema, keyword->name, &rule) &&
		    keyword->check(place, keyword, rule) < 0)
			return -1;
	return 0;
}

int schema_check(struct json_object *schema, struct json_object *value, struct buf *pointer,
		 struct error *err)
{
	return check(&(struct place){ schema, value, .report = &(struct report){ pointer, err } });
}

static int vet_keyword(const char *name, struct json_object *rule, struct error *err)
{
	array_each(keyword, keywords) {
		if (strcmp(keyword->name, name) != 0)
			continue;
		if (!keyword->form->fits(rule))
			return fail(err, ERR_UNSUPPORTED, "the keyword '%s' must be %s", name,
				    keyword->form->phrase);
		return keyword->form->vet_inside ? keyword->form->vet_inside(rule, err) : 0;
	}
	return fail(err, ERR_UNSUPPORTED, "the keyword '%.80s' is not supported", name);
}

int schema_vet(struct json_object *schema, struct error *err)
{
	if (!is_schema(schema))
		return fail(err, ERR_INVALID, "a schema must be an object or a boolean");
	if (!is_object(schema))
		return 0;
	json_object_object_foreach(schema, name, rule)
		if (vet_keyword(name, rule, err) < 0)
			return -1;
	return 0;
}

struct json_object *schema_load(const char *text)
{
	struct json_object *schema;
	struct error err;

	if (json_decode(span_of(text), &schema, &err) < 0 || schema_vet(schema, &err) < 0) {
		say("a built-in schema is wrong: %s", err.text);
		abort();
	}
	return schema;
}
