/* A schema on the first line, and a value. */
#include "fuzz.h"

#include "base/text.h"
#include "codec/schema.h"

static void fuzz(struct arena *arena, struct span input)
{
	scoped(json) struct json_object *schema = NULL, *value = NULL, *wrapped = NULL;
	scoped(buf) struct buf pointer = { 0 };
	struct error err;

	if (json_decode(take_part(&input, '\n'), &schema, &err) < 0 ||
	    schema_vet(schema, &err) < 0 || json_decode(input, &value, &err) < 0)
		return;
	int verdict = schema_check(schema, value, &pointer, &err);
	assert(verdict == 0 ? !pointer.size : *err.text && (!pointer.size || *pointer.data == '/'));

	/* A form that is only tried is judged as one that is checked. */
	wrapped = schema_load(SCHEMA({ "anyOf" : [false] }));
	json_push(json_get(wrapped, "anyOf"), json_object_get(schema));
	assert(schema_check(wrapped, value, NULL, &err) == verdict);
	assert(verdict == 0 || strcmp(text_visible(arena, err.text), err.text) == 0);
}
