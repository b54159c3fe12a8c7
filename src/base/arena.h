/*
 * Memory that is freed all at once. A zeroed arena is ready to use.
 * Nothing here fails: running out of memory aborts, and every input has a cap to make that safe.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct arena {
	struct arena_block *blocks;
};

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t size);
__attribute__((returns_nonnull)) char *arena_strdup(struct arena *arena, const char *text);

/* Copies exactly size bytes, and adds a NUL. */
__attribute__((returns_nonnull)) char *arena_copy(struct arena *arena, const void *data,
						  size_t size);
__attribute__((returns_nonnull))
PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);

void release_arena(struct arena *arena);

/* Returns its argument, or aborts if an allocator gave NULL. */
__attribute__((returns_nonnull)) void *must_have(void *memory);
