/* A line of a journal that is taken as whole reads the same once it has been written again. */
#include "fuzz.h"

#include "control/journal.h"

static void fuzz(struct arena *arena, struct span input)
{
	scoped(jotting) struct jotting first = { 0 }, second = { 0 };
	scoped(buf) struct buf line = { 0 };

	if (!jotting_decode(arena, take_line(arena, &input), &first))
		return;
	jotting_encode(&first, &line);
	assert(strchr(line.data, '\n') == line.data + line.size - 1);
	assert(jotting_decode(arena, line.data, &second));
	assert(strcmp(first.id.text, second.id.text) == 0 && first.at == second.at);
	assert(first.entry.status == second.entry.status &&
	       json_equal(first.payload, second.payload));
}
