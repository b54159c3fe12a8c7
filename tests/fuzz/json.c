/* What is accepted, json-c reads the same way, and it survives being written out. */
#include "fuzz.h"

#include <json-c/json_tokener.h>

#include "base/text.h"
#include "codec/json.h"

static void fuzz(struct arena *arena, struct span input)
{
	scoped(json) struct json_object *value = NULL, *again = NULL, *theirs = NULL;
	struct error err;

	if (json_decode(input, &value, &err) < 0) {
		assert(!value && *err.text);
		return;
	}
	assert(utf8_valid(input) && utf8_valid(json_encode(value)));
	assert(json_decode(json_encode(value), &again, &err) == 0 && json_equal(value, again));

	struct json_tokener *tokener = json_tokener_new_ex(JSON_DEPTH_MAX + 1);
	theirs = json_tokener_parse_ex(tokener, arena_copy(arena, input.data, input.size), -1);
	assert(json_tokener_get_error(tokener) == json_tokener_success);
	json_tokener_free(tokener);
	assert(json_equal(value, theirs));
}
