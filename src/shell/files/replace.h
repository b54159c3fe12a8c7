/*
 * Replacing text in bytes of any kind. Unless old holds a \r, a \n in it matches \r\n too, and a
 * \n in new is written as the line that it comes into ends. No other byte changes.
 */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

enum {
	EDIT_MAX = 256 << 20
};

struct replacement {
	struct span old, new;
	bool all; /* if not, old must match exactly once */
	size_t line,
		count; /* set on success: the line of the first match, and how many there were */
};

/* Appends the changed text, of at most EDIT_MAX bytes, or says why old does not fit. */
int replace(struct span text, struct replacement *replacement, struct buf *out, struct error *err);
