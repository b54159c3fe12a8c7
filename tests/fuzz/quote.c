/* Any name is shown as harmless text that leads back to it. */
#include "fuzz.h"

#include "base/quote.h"
#include "base/text.h"

static void fuzz(struct arena *arena, struct span input)
{
	const char *name = arena_copy(arena, input.data, input.size);
	const char *quoted = path_quote(arena, name);

	assert(utf8_valid(span_of(quoted)));
	assert(strcmp(text_visible(arena, quoted), quoted) == 0);
	assert(strcmp(path_unquote(arena, quoted), name) == 0);
	assert(strlen(path_unquote(arena, name)) <= strlen(name));
}
