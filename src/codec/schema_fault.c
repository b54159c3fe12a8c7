#include "codec/schema_fault.h"

#include <json-c/linkhash.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/scoped.h"
#include "base/text.h"

enum {
	QUOTED_MAX = 80, /* bytes of untrusted text in a sentence */
};

static const struct type {
	const char *name, *phrase;
	enum json_type type;
} types[] = {
	{ "string", "a string", json_type_string }, { "integer", "an integer", json_type_int },
	{ "number", "a number", json_type_double }, { "boolean", "a boolean", json_type_boolean },
	{ "array", "an array", json_type_array },   { "object", "an object", json_type_object },
	{ "null", "null", json_type_null },
};

enum json_type kind_of(struct json_object *value)
{
	return json_is_number(value) ? json_type_double : json_object_get_type(value);
}

unsigned types_named(struct json_object *rule)
{
	const char *name = json_as_text(rule);
	unsigned named = 0;

	array_each(type, types)
		if (name && strcmp(type->name, name) == 0)
			return 1U << type->type;
	json_each(item, rule) {
		if (!json_as_text(item) || !types_named(item))
			return 0;
		named |= types_named(item);
	}
	return named;
}

unsigned types_of(struct json_object *value)
{
	return 1U << kind_of(value) | (json_is_int(value) ? 1U << json_type_int : 0);
}

static void put_separator(struct buf *out, bool is_last)
{
	if (out->size)
		buf_puts(out, is_last ? " or " : ", ");
}

static void put_types(struct buf *out, unsigned wanted)
{
	array_each(type, types) {
		if (wanted & 1U << type->type) {
			wanted &= ~(1U << type->type);
			put_separator(out, !wanted);
			buf_puts(out, type->phrase);
		}
	}
}

static const char *shortened(struct arena *arena, struct span text)
{
	scoped(buf) struct buf out = { 0 };
	size_t size = utf8_boundary(text, text.size > QUOTED_MAX ? QUOTED_MAX : text.size);

	text_escape(&out, (struct span){ text.data, size }, "");
	buf_puts(&out, size < text.size ? "..." : "");
	return buf_keep(arena, &out);
}

static const char *shown(struct arena *arena, struct json_object *value)
{
	if (kind_of(value) == json_type_string)
		return arena_printf(arena, "'%s'", shortened(arena, json_as_span(value)));
	return shortened(arena, json_encode(value));
}

/* "rules[0].id" */
static const char *name_of(struct arena *arena, const struct place *place)
{
	if (!place->parent)
		return "the value";
	if (!place->key)
		return arena_printf(arena, "%s[%zu]", name_of(arena, place->parent), place->index);
	const char *key = shortened(arena, span_of(place->key));
	return place->parent->parent
		       ? arena_printf(arena, "%s.%s", name_of(arena, place->parent), key)
		       : key;
}

static void put_pointer(struct buf *out, const struct place *place)
{
	if (!place->parent)
		return;
	put_pointer(out, place->parent);
	if (place->key)
		json_pointer_add(out, place->key);
	else
		buf_printf(out, "/%zu", place->index);
}

static int blame(const struct place *place)
{
	if (place->report->pointer)
		put_pointer(place->report->pointer, place);
	return -1;
}

/* The sentence starts with the name of the place. */
int reject(const struct place *place, const char *format, ...)
{
	scoped(arena) struct arena arena = { 0 };
	char fault[sizeof(place->report->err->text)];
	va_list args;

	if (!place->report)
		return -1;
	va_start(args, format);
	vsnprintf(fault, sizeof(fault), format, args);
	va_end(args);
	error_set(place->report->err, ERR_INVALID, "%s %s", name_of(&arena, place), fault);
	return blame(place);
}

int reject_type(const struct place *place, unsigned wanted)
{
	scoped(arena) struct arena arena = { 0 };
	scoped(buf) struct buf good = { 0 }, bad = { 0 };

	if (!place->report)
		return -1;
	put_types(&good, wanted);
	if (wanted & 1U << json_type_int && json_is_number(place->value))
		buf_puts(&bad, shown(&arena, place->value));
	else
		put_types(&bad, 1U << kind_of(place->value));
	return reject(place, "must be %s, not %s", good.data, bad.data);
}

int reject_other(const struct place *place, struct json_object *wanted)
{
	scoped(arena) struct arena arena = { 0 };

	return place->report ? reject(place, "must be %s", shown(&arena, wanted)) : -1;
}

static const char *suggestion(struct arena *arena, const char *word, const struct strings *valid)
{
	const char *nearest = word ? text_nearest(word, valid) : NULL;

	return nearest ? arena_printf(arena, "; did you mean '%s'?", nearest) : "";
}

int reject_choice(const struct place *place, struct json_object *rule)
{
	scoped(arena) struct arena arena = { 0 };
	scoped(buf) struct buf choices = { 0 };
	struct strings words = { 0 };

	if (!place->report)
		return -1;
	json_each(choice, rule) {
		put_separator(&choices, choice_index + 1 == json_count(rule));
		buf_puts(&choices, shown(&arena, choice));
		if (json_as_text(choice))
			list_add(&arena, &words, json_as_text(choice));
	}
	return reject(place, "must be %.400s, not %s%s", choices.data, shown(&arena, place->value),
		      suggestion(&arena, json_as_text(place->value), &words));
}

/* " in rules[0]", or nothing at the top. */
static const char *where(struct arena *arena, const char *preposition, const struct place *place)
{
	return place->parent ? arena_printf(arena, " %s %s", preposition, name_of(arena, place))
			     : "";
}

int reject_key(const struct place *member, struct json_object *properties)
{
	scoped(arena) struct arena arena = { 0 };
	scoped(buf) struct buf listed = { 0 };
	struct strings keys = { 0 };

	if (!member->report)
		return -1;
	if (properties) {
		json_object_object_foreach(properties, key, schema) {
			list_add(&arena, &keys, key);
			buf_printf(&listed, "%s%s", listed.size ? ", " : "; the keys are ", key);
		}
	}
	const char *hint = suggestion(&arena, member->key, &keys);
	error_set(member->report->err, ERR_INVALID, "unknown key '%s'%s%s",
		  shortened(&arena, span_of(member->key)), where(&arena, "in", member->parent),
		  *hint ? hint : buf_span(&listed).data);
	return blame(member);
}

int reject_missing(const struct place *place, struct json_object *key)
{
	scoped(arena) struct arena arena = { 0 };

	if (!place->report)
		return -1;
	error_set(place->report->err, ERR_INVALID, "%s is missing%s", shown(&arena, key),
		  where(&arena, "from", place));
	return blame(place);
}
