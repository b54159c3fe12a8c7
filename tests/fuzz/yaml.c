/* A refusal names its line, and what is accepted is written so that it reads the same. */
#include "fuzz.h"

#include <ctype.h>

#include "base/text.h"
#include "codec/yaml.h"

static void fuzz(struct arena *arena, struct span input)
{
	scoped(document) struct document document = { 0 }, again = { 0 };
	scoped(json) struct json_object *as_json = NULL;
	scoped(buf) struct buf written = { 0 };
	struct error err = { 0 };

	if (yaml_decode(arena, "f", input, &document, &err) == 0) {
		yaml_encode(&written, document.value);
		assert(yaml_decode(arena, "f", buf_span(&written), &again, &err) == 0);
		assert(json_equal(document.value, again.value));
		assert(json_decode(json_encode(document.value), &as_json, &err) == 0);
		assert(json_equal(document.value, as_json));
		yaml_blame(&document, "/a/0/~1", &err);
	}
	assert(text_starts(err.text, "f:") && isdigit((unsigned char)err.text[2]));
}
