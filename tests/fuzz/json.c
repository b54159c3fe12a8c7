/* What is accepted survives being written out. */
#include "fuzz.h"

#include "base/text.h"
#include "codec/json.h"

static void fuzz(struct arena *arena __attribute__((unused)), struct span input)
{
	scoped(json) struct json_object *value = NULL, *again = NULL;
	struct error err;

	if (json_decode(input, &value, &err) < 0) {
		assert(!value && *err.text);
		return;
	}
	assert(utf8_valid(input) && utf8_valid(json_encode(value)));
	assert(json_decode(json_encode(value), &again, &err) == 0 && json_equal(value, again));
}
