/* Lines within a span. One ends with LF or CRLF, or where the span does. */
#pragma once

#include "base/buf.h"

static inline struct span span_from(struct span text, size_t start)
{
	return (struct span){ text.data + start, text.size - start };
}

struct span without_bom(struct span text);

/* Removes the first line from *text, and returns it without its ending. */
struct span line_take(struct span *text);

/* Where the line that holds that offset starts. */
size_t line_start(struct span text, size_t offset);

size_t newlines_count(struct span text);

size_t lines_count(struct span text);

/* The size of the first count lines, or of all if there are fewer. */
size_t lines_size(struct span text, size_t count);

/* Where the first byte that is not ASCII is, from that offset on; or the text's size. */
size_t ascii_end(struct span text, size_t at);
