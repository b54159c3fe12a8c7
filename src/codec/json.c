#include "codec/json.h"

#include <json-c/json_tokener.h>
#include <limits.h>
#include <string.h>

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
		return must_have(json_object_new_string(text));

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
	return must_have(json_object_new_string(buf_span(&valid).data));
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

const char *json_get_text(struct json_object *object, const char *key)
{
	struct json_object *value = json_get(object, key);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

int64_t json_get_int(struct json_object *object, const char *key)
{
	struct json_object *value = json_get(object, key);

	return json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : 0;
}

struct strings json_get_texts(struct arena *arena, struct json_object *object, const char *key)
{
	struct json_object *array = json_get(object, key);
	struct strings texts = { 0 };

	if (!json_object_is_type(array, json_type_array))
		return texts;
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct json_object *item = json_object_array_get_idx(array, i);

		if (json_object_is_type(item, json_type_string))
			list_add(arena, &texts, arena_strdup(arena, json_object_get_string(item)));
	}
	return texts;
}

struct span json_encode(struct json_object *value)
{
	struct span text = { 0 };

	text.data = must_have((void *)json_object_to_json_string_length(
		value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &text.size));
	return text;
}

int json_decode(struct span text, struct json_object **out, struct error *err)
{
	if (text.size >= INT_MAX || memchr(text.data, '\0', text.size))
		return fail(err, ERR_INVALID, "not JSON: it is too long or holds a NUL byte");

	struct json_tokener *tokener = must_have(json_tokener_new());
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	*out = json_tokener_parse_ex(tokener, text.data, (int)text.size);
	if (json_tokener_get_error(tokener) == json_tokener_continue)
		*out = json_tokener_parse_ex(tokener, "", 1); /* the end of a bare number */
	enum json_tokener_error problem = json_tokener_get_error(tokener);
	json_tokener_free(tokener);
	if (problem != json_tokener_success)
		return fail(err, ERR_INVALID, "not JSON: %s", json_tokener_error_desc(problem));
	return 0;
}

void release_json(struct json_object **value)
{
	json_object_put(*value);
	*value = NULL;
}
