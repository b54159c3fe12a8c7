/*
 * Text for people, on standard output. What these functions are given they escape, so it may be
 * an agent's.
 */
#pragma once

#include <stdbool.h>

#include "base/list.h"
#include "codec/json.h"

enum tone {
	TONE_PLAIN,
	TONE_STRONG,
	TONE_FAINT,
	TONE_GOOD,
	TONE_WARNING,
	TONE_BAD,
	TONE_ALARM,
};

bool page_is_terminal(void);

/* The terminal's, within what is good to read. */
int page_width(void);

/* Tones show only on a terminal, and not under NO_COLOR. Returns the columns that the text took. */
int page_put(enum tone tone, const char *text);

/* The same, then spaces up to width and two more. */
void page_cell(enum tone tone, const char *text, int width);

/* Ends a line whose cursor stands at the margin, breaking it between words where it must. */
void page_words(enum tone tone, const struct strings *words, int margin);
void page_prose(enum tone tone, const char *text, int margin);

/* Escaped, and cut with "..." to take at most that many columns. */
const char *page_fit(struct arena *arena, struct span text, int columns);

/* "1 run", "2 runs" */
const char *page_count(struct arena *arena, int64_t count, const char *noun);

/* Prints a value on one line, and takes it over. It is safe on a terminal too. */
void page_json(struct json_object *value);
