#include "shell/lines.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span without_bom(struct span text)
{
	bool has_bom = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0;

	return span_from(text, has_bom ? 3 : 0);
}

struct span line_take(struct span *text)
{
	const char *newline = memchr(text->data, '\n', text->size);
	struct span line = { text->data, newline ? (size_t)(newline - text->data) : text->size };

	*text = span_from(*text, line.size + (newline != NULL));
	line.size -= line.size && line.data[line.size - 1] == '\r';
	return line;
}

size_t line_start(struct span text, size_t offset)
{
	const char *newline = memrchr(text.data, '\n', offset);

	return newline ? (size_t)(newline + 1 - text.data) : 0;
}

size_t newlines_count(struct span text)
{
	/* The compiler makes vector code of a loop with a fixed length and a sum of one byte. */
	enum {
		STRIDE = 240
	};
	size_t count = 0;

	for (; text.size >= STRIDE; text = span_from(text, STRIDE)) {
		unsigned char some = 0;

#pragma GCC unroll 15
		for (size_t i = 0; i < STRIDE; i++)
			some = (unsigned char)(some + (text.data[i] == '\n'));
		count += some;
	}
	for (size_t i = 0; i < text.size; i++)
		count += text.data[i] == '\n';
	return count;
}

size_t lines_count(struct span text)
{
	return newlines_count(text) + (text.size && text.data[text.size - 1] != '\n');
}

size_t lines_size(struct span text, size_t count)
{
	size_t size = 0;

	for (; count && size < text.size; count--) {
		const char *end = memchr(text.data + size, '\n', text.size - size);

		size = end ? (size_t)(end - text.data) + 1 : text.size;
	}
	return size;
}

size_t ascii_end(struct span text, size_t at)
{
	for (uint64_t word; at + sizeof(word) <= text.size; at += sizeof(word)) {
		memcpy(&word, text.data + at, sizeof(word));
		if (word & 0x8080808080808080)
			break;
	}
	while (at < text.size && isascii(text.data[at]))
		at++;
	return at;
}
