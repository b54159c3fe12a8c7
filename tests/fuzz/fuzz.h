/* What libFuzzer targets share. A property that does not hold is an assert() that fails. */
#pragma once

#undef NDEBUG
#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/buf.h"
#include "base/scoped.h"

/* Each target defines this. The input is exactly as long as it says, so that overruns are seen. */
static void fuzz(struct arena *arena, struct span input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// NOLINTNEXTLINE(misc-definitions-in-headers)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(arena) struct arena arena = { 0 };

	fuzz(&arena, (struct span){ (const char *)data, size });
	return 0;
}

/* Takes the input up to the next separator, or all of it. */
static inline struct span take_part(struct span *input, char separator)
{
	const char *end = memchr(input->data, separator, input->size);
	struct span part = { input->data, end ? (size_t)(end - input->data) : input->size };
	size_t taken = part.size + (end != NULL);

	*input = (struct span){ input->data + taken, input->size - taken };
	return part;
}

static inline const char *take_line(struct arena *arena, struct span *input)
{
	struct span line = take_part(input, '\n');

	return arena_copy(arena, line.data, line.size);
}

static inline bool same_bytes(struct span a, struct span b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}
