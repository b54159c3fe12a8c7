/* The beginning and the end of a stream, in bounded memory. A zeroed excerpt is empty. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

struct excerpt {
	struct buf kept;
	int64_t omitted;   /* how many bytes are missing from it */
	size_t omitted_at; /* and where */
};

/* What is kept stays near the cap. */
void excerpt_add(struct excerpt *excerpt, struct span data, size_t cap);

/* Drops the middle of what is past the cap, which is no larger than any given before. */
void excerpt_trim(struct excerpt *excerpt, size_t cap);
