#include "cli/page.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/scoped.h"
#include "base/text.h"

enum {
	WIDTH_LEAST = 60,
	WIDTH_MOST = 100
};

static const char *const tones[] = {
	[TONE_STRONG] = "1",   [TONE_FAINT] = "2", [TONE_GOOD] = "32",
	[TONE_WARNING] = "33", [TONE_BAD] = "31",  [TONE_ALARM] = "1;7;31",
};

bool page_is_terminal(void)
{
	return isatty(STDOUT_FILENO);
}

int page_width(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_col)
		return WIDTH_MOST;
	return MAX(WIDTH_LEAST, MIN(size.ws_col, WIDTH_MOST));
}

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

static int columns_of(const char *visible)
{
	int columns = 0;

	for (; *visible; visible++)
		columns += starts_character(*visible);
	return columns;
}

int page_put(enum tone tone, const char *text)
{
	scoped(arena) struct arena arena = { 0 };
	const char *visible = text_visible(&arena, text);

	if (tone && text_may_colour(STDOUT_FILENO))
		printf("\033[%sm%s\033[0m", tones[tone], visible);
	else
		fputs(visible, stdout);
	return columns_of(visible);
}

void page_cell(enum tone tone, const char *text, int width)
{
	int spare = width - page_put(tone, text);

	printf("%*s", MAX(spare, 0) + 2, "");
}

void page_words(enum tone tone, const struct strings *words, int margin)
{
	scoped(arena) struct arena arena = { 0 };
	int column = margin, width = page_width();

	list_each(word, words) {
		if (column > margin && column + 1 + columns_of(text_visible(&arena, *word)) > width)
			column = printf("\n%*s", margin, "") - 1;
		else if (column > margin)
			column += printf(" ");
		column += page_put(tone, *word);
	}
	putchar('\n');
}

void page_prose(enum tone tone, const char *text, int margin)
{
	scoped(arena) struct arena arena = { 0 };
	struct strings words = strings_split(&arena, text, ' ');

	page_words(tone, &words, margin);
}

const char *page_fit(struct arena *arena, struct span text, int columns)
{
	scoped(buf) struct buf visible = { 0 };

	text_escape(&visible, text, "");
	if (columns_of(buf_span(&visible).data) > columns) {
		size_t end = 0;

		for (int kept = 0; kept < columns - 3 || !starts_character(visible.data[end]);
		     end++)
			kept += starts_character(visible.data[end]);
		buf_cut(&visible, end);
		buf_puts(&visible, "...");
	}
	return buf_keep(arena, &visible);
}

const char *page_count(struct arena *arena, int64_t count, const char *noun)
{
	return arena_printf(arena, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

void page_json(struct json_object *value)
{
	scoped(json) struct json_object *owned = value;
	struct span rest = json_encode(owned);

	/* JSON leaves some misleading characters bare. They can only be inside its strings. */
	for (size_t size; rest.size; rest = (struct span){ rest.data + size, rest.size - size }) {
		unsigned code;

		size = utf8_next(rest, &code);
		if (!size)
			printf("\\\\x%02x", (unsigned char)rest.data[size++]);
		else if (!text_misleads(code))
			fwrite(rest.data, 1, size, stdout);
		else if (code <= 0xffff)
			printf("\\u%04x", code);
		else
			printf("\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
	}
	putchar('\n');
}
