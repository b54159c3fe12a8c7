#include "codec/json.h"

#include <json-c/linkhash.h>
#include <string.h>

#include "base/glob.h"
#include "base/scoped.h"
#include "base/text.h"

struct json_object *json_new_object(void)
{
	return must_have(json_object_new_object());
}

struct json_object *json_new_array(void)
{
	return must_have(json_object_new_array());
}

struct json_object *json_text(const char *text)
{
	if (!text)
		return NULL;
	if (utf8_valid(span_of(text)))
		return json_span(span_of(text));

	scoped(buf) struct buf valid = { 0 };
	for (struct span rest = span_of(text); rest.size;) {
		unsigned code;
		size_t size = utf8_next(rest, &code);

		if (size)
			buf_add(&valid, rest.data, size);
		else
			text_escape(&valid, (struct span){ rest.data, ++size }, "");
		rest = (struct span){ rest.data + size, rest.size - size };
	}
	return json_span(buf_span(&valid));
}

struct json_object *json_texts(const struct strings *texts)
{
	struct json_object *array = json_new_array();

	list_each(text, texts)
		json_push(array, json_text(*text));
	return array;
}

void json_set(struct json_object *object, const char *key, struct json_object *value)
{
	must_have(json_object_object_add(object, key, value) == 0 ? object : NULL);
}

void json_set_text(struct json_object *object, const char *key, const char *text)
{
	json_set(object, key, json_text(text));
}

void json_set_int(struct json_object *object, const char *key, int64_t number)
{
	json_set(object, key, must_have(json_object_new_int64(number)));
}

void json_set_bool(struct json_object *object, const char *key, bool truth)
{
	json_set(object, key, must_have(json_object_new_boolean(truth)));
}

void json_push(struct json_object *array, struct json_object *value)
{
	must_have(json_object_array_add(array, value) == 0 ? array : NULL);
}

struct json_object *json_get(struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

struct span json_as_span(struct json_object *value)
{
	if (!json_object_is_type(value, json_type_string))
		return (struct span){ 0 };
	return (struct span){ json_object_get_string(value),
			      (size_t)json_object_get_string_len(value) };
}

const char *json_as_text(struct json_object *value)
{
	struct span text = json_as_span(value);

	return text.data && strlen(text.data) == text.size ? text.data : NULL;
}

bool json_is_number(struct json_object *value)
{
	return json_object_is_type(value, json_type_int) ||
	       json_object_is_type(value, json_type_double);
}

bool json_is_int(struct json_object *value)
{
	if (!json_object_is_type(value, json_type_double))
		return json_object_is_type(value, json_type_int);
	double number = json_object_get_double(value);

	return number > -0x1p53 && number < 0x1p53 && number == (double)(int64_t)number;
}

size_t json_count(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

const char *json_get_text(struct json_object *object, const char *key)
{
	return json_as_text(json_get(object, key));
}

struct span json_get_span(struct json_object *object, const char *key)
{
	return json_as_span(json_get(object, key));
}

int64_t json_get_int(struct json_object *object, const char *key)
{
	struct json_object *value = json_get(object, key);

	return json_is_int(value) ? json_object_get_int64(value) : 0;
}

bool json_get_bool(struct json_object *object, const char *key)
{
	struct json_object *value = json_get(object, key);

	return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

struct strings json_get_texts(struct arena *arena, struct json_object *object, const char *key)
{
	struct json_object *array = json_get(object, key);
	struct strings texts = { 0 };

	if (json_holds_nul(array))
		return texts;
	json_each(item, array)
		if (json_as_text(item))
			list_add(arena, &texts, arena_strdup(arena, json_as_text(item)));
	return texts;
}

static bool members_equal(struct json_object *a, struct json_object *b)
{
	struct json_object *other;

	json_object_object_foreach(a, key, member)
		if (!json_object_object_get_ex(b, key, &other) || !json_equal(member, other))
			return false;
	return json_object_object_length(a) == json_object_object_length(b);
}

bool json_equal(struct json_object *a, struct json_object *b)
{
	if (json_is_int(a) && json_is_int(b))
		return json_object_get_int64(a) == json_object_get_int64(b);
	if (json_object_get_type(a) != json_object_get_type(b))
		return false;
	if (json_object_is_type(a, json_type_object))
		return members_equal(a, b);
	if (!json_object_is_type(a, json_type_array))
		return json_object_equal(a, b);
	json_each(item, a)
		if (!json_equal(item, json_object_array_get_idx(b, item_index)))
			return false;
	return json_count(a) == json_count(b);
}

bool json_holds_nul(struct json_object *value)
{
	json_each(item, value)
		if (json_holds_nul(item))
			return true;
	if (json_object_is_type(value, json_type_object))
		return json_refuse_nul(value, "", &(struct error){ 0 }) < 0;
	return json_as_span(value).data && !json_as_text(value);
}

int json_refuse_nul(struct json_object *object, const char *spared, struct error *err)
{
	if (!json_object_is_type(object, json_type_object))
		return 0;
	json_object_object_foreach(object, key, member)
		if (!glob_match_any(spared, key) && json_holds_nul(member))
			return fail(err, ERR_INVALID, "%.80s must not hold a NUL character", key);
	return 0;
}

void json_pointer_add(struct buf *pointer, const char *key)
{
	for (buf_putc(pointer, '/'); *key; key++) {
		if (*key == '/' || *key == '~')
			buf_puts(pointer, *key == '/' ? "~1" : "~0");
		else
			buf_putc(pointer, *key);
	}
}

struct span json_encode(struct json_object *value)
{
	struct span text = { 0 };

	text.data = must_have((void *)json_object_to_json_string_length(
		value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &text.size));
	return text;
}

void release_json(struct json_object **value)
{
	json_object_put(*value);
	*value = NULL;
}
