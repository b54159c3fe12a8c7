#include "shell/files/lines.h"

#include <string.h>

enum {
	BLOCK = 128
}; /* a fixed size, and a count that fits a byte, let the compiler use vectors */

size_t newlines_count(struct span text)
{
	size_t count = 0, at = 0;

	for (; text.size - at >= BLOCK; at += BLOCK) {
		unsigned char in_block = 0;

		for (size_t i = 0; i < BLOCK; i++)
			in_block = (unsigned char)(in_block + (text.data[at + i] == '\n'));
		count += in_block;
	}
	for (; at < text.size; at++)
		count += text.data[at] == '\n';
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
