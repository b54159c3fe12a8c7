/* An old and a new file, with a ~ between them. Their diff, applied to the one, gives the other. */
#include "fuzz.h"

#include <stdlib.h>

#include "shell/files/diff.h"

struct patching {
	struct span old;
	size_t lines_taken;
	struct buf new;
};

/* With its newline, if it has one. */
static struct span take_whole_line(struct span *text)
{
	const char *start = text->data;

	take_part(text, '\n');
	return (struct span){ start, (size_t)(text->data - start) };
}

static struct span take_old(struct patching *patching)
{
	patching->lines_taken++;
	return take_whole_line(&patching->old);
}

static void start_hunk(struct patching *patching, const char *header)
{
	char *end;
	size_t first = strtoul(header + strlen("@@ -"), &end, 10);
	size_t before = strncmp(end, ",0 ", 3) == 0 ? first : first - 1;

	assert(before >= patching->lines_taken);
	while (patching->lines_taken < before) {
		struct span kept = take_old(patching);

		assert(kept.size);
		buf_add(&patching->new, kept.data, kept.size);
	}
}

static void apply_line(struct patching *patching, struct span *diff)
{
	struct span line = take_whole_line(diff), text = { line.data + 1, line.size - 1 };

	if (*line.data == '@') {
		start_hunk(patching, line.data);
		return;
	}
	if (diff->size && *diff->data == '\\') {
		take_whole_line(diff);
		text.size--;
	}
	if (*line.data != '-')
		buf_add(&patching->new, text.data, text.size);
	if (*line.data != '+') {
		struct span was = take_old(patching);

		assert(same_bytes(text, was));
	}
}

static void fuzz(struct arena *arena __attribute__((unused)), struct span input)
{
	struct patching patching = { take_part(&input, '~') };
	scoped(buf) struct buf written = { 0 };
	bool fits = diff_write(&written, "f", &patching.old, input);
	struct span diff = buf_span(&written);

	assert(fits && !diff.size == same_bytes(patching.old, input));
	take_whole_line(&diff);
	take_whole_line(&diff);
	while (diff.size)
		apply_line(&patching, &diff);
	buf_add(&patching.new, patching.old.data, patching.old.size);
	assert(same_bytes(buf_span(&patching.new), input));
	release_buf(&patching.new);
}
