/*
 * Finds a short string by its two rarest bytes, many places at a time. On source code that is two
 * or three times as fast as memmem(), memchr() on one rare byte, or PCRE2 for a common word.
 */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

struct finder {
	struct span needle;
	size_t rarest, next_rarest; /* offsets into it */
	bool ignores_case;	    /* of ASCII letters */
};

/* The needle is not empty, and is borrowed. */
struct finder finder_of(const char *needle, bool ignores_case);

/* Where the needle first is from that offset on, or the text's size. */
size_t finder_next(const struct finder *finder, struct span text, size_t from);
