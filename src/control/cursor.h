/* Reading ahead in a text, for those who look for shapes in it. */
#pragma once

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "control/shapes.h"

/* The unread part of the text, never longer than SHAPE_AHEAD. Past its end it reads as NULs. */
struct cursor {
	const char *text;
	size_t at, end;
};

static inline struct cursor cursor_at(struct span text, size_t at)
{
	return (struct cursor){ text.data, at, MIN(text.size, at + SHAPE_AHEAD) };
}

static inline unsigned char peek(const struct cursor *cursor, size_t ahead)
{
	return cursor->at + ahead < cursor->end ? (unsigned char)cursor->text[cursor->at + ahead]
						: 0;
}

static inline struct span rest(const struct cursor *cursor)
{
	return (struct span){ cursor->text + cursor->at, cursor->end - cursor->at };
}

static inline bool skip(struct cursor *cursor, const char *expected)
{
	size_t size = 0;

	for (; expected[size]; size++)
		if (peek(cursor, size) != (unsigned char)expected[size])
			return false;
	cursor->at += size;
	return true;
}

static inline struct span skip_while(struct cursor *cursor, bool (*fits)(unsigned char),
				     size_t most)
{
	struct span skipped = { rest(cursor).data, 0 };

	while (skipped.size < most && fits(peek(cursor, skipped.size)))
		skipped.size++;
	cursor->at += skipped.size;
	return skipped;
}

static inline bool is_one_of(unsigned char byte, const char *bytes)
{
	return byte && strchr(bytes, byte);
}

static inline bool in_alnum(unsigned char byte)
{
	return isalnum(byte);
}

static inline bool in_capitals(unsigned char byte)
{
	return isupper(byte) || isdigit(byte);
}

/* Whether text, whatever its case, is one of the space-separated words, or else ends with one. */
static inline bool matches(struct span text, const char *words, bool whole)
{
	for (const char *end; *words; words = end + (*end == ' ')) {
		end = strchrnul(words, ' ');
		size_t size = (size_t)(end - words);

		if ((whole ? text.size == size : text.size >= size) &&
		    tolower((unsigned char)text.data[text.size - 1]) == end[-1] &&
		    strncasecmp(text.data + text.size - size, words, size) == 0)
			return true;
	}
	return false;
}
