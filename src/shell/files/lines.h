/* Counting lines. A line ends with \n, or with the text. */
#pragma once

#include "base/buf.h"

size_t newlines_count(struct span text);

size_t lines_count(struct span text);

/* The size of the first count lines, or of all if there are fewer. */
size_t lines_size(struct span text, size_t count);
