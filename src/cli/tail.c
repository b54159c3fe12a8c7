#include "cli/tail.h"

#include <stdio.h>
#include <string.h>

#include "base/scoped.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/page.h"
#include "store/blobs.h"

enum {
	OUTPUT_LINES = 10,
	OUTPUT_BYTES = 8192,
};

/* Takes the last line off the text, without its ending. */
static struct span take_last_line(struct span *text)
{
	size_t end = text->size - (text->data[text->size - 1] == '\n');
	const char *newline = memrchr(text->data, '\n', end);

	text->size = newline ? (size_t)(newline + 1 - text->data) : 0;
	if (end > text->size && text->data[end - 1] == '\r')
		end--;
	return (struct span){ text->data + text->size, end - text->size };
}

/* The size of the sequence at the start of text that only colours or clears a line, or 0. */
static size_t paint_size(const char *text)
{
	if (!text_starts(text, "\033["))
		return 0;
	size_t end = 2 + strspn(text + 2, "0123456789;");
	return text[end] == 'm' || text[end] == 'K' ? end + 1 : 0;
}

/* Tabs and a terminal's colours are too common to show as escapes. A NUL follows the text. */
static void tidy(struct buf *out, struct span text, bool is_terminal)
{
	for (size_t at = 0; at < text.size; at++) {
		size_t paint = is_terminal ? paint_size(text.data + at) : 0;

		if (paint)
			at += paint - 1;
		else if (text.data[at] == '\t')
			buf_puts(out, "    ");
		else
			buf_putc(out, text.data[at]);
	}
}

int tail_print(struct store *store, struct arena *arena, const struct artifact *artifact,
	       struct error *err)
{
	scoped(buf) struct buf ending = { 0 }, tidied = { 0 };
	struct span lines[OUTPUT_LINES];
	size_t count = 0;

	if (blob_read_end(store, artifact->hash, OUTPUT_BYTES, &ending, err) < 0)
		return -1;
	tidy(&tidied, buf_span(&ending), strcmp(artifact->label, "terminal") == 0);
	struct span rest = buf_span(&tidied);
	while (rest.size && count < OUTPUT_LINES)
		lines[count++] = take_last_line(&rest);
	if (rest.size || artifact->size > OUTPUT_BYTES) {
		page_put(TONE_FAINT, arena_printf(arena, "  all %s: durward artifacts %s %s",
						  size_format(arena, artifact->size),
						  artifact->run_id, artifact->label));
		putchar('\n');
	}

	/* The bar sets the agent's words apart from ours. */
	while (count--) {
		int bar = page_put(TONE_FAINT, "  | ");

		puts(page_fit(arena, lines[count], page_width() - bar));
	}
	return 0;
}
