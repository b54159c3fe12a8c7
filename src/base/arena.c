#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
/* A block for each allocation, so that overruns are seen. */
enum {
	BLOCK_SIZE = 0
};
#else
/* Most arenas hold little, and a small block fits among pages that have been touched already. */
enum {
	BLOCK_SIZE = 4000
};
#endif

struct arena_block {
	struct arena_block *next;
	size_t used, size;
	alignas(max_align_t) char data[];
};

void *must_have(void *memory)
{
	if (!memory) {
		fputs("durward: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->blocks;

	if (!block || block->used > block->size || size > block->size - block->used) {
		size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;

		block = must_have(room < SIZE_MAX / 2 ? malloc(sizeof(*block) + room) : NULL);
		*block = (struct arena_block){ .next = arena->blocks, .size = room };
		arena->blocks = block;
	}
	char *memory = block->data + block->used;
	block->used += (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	return memset(memory, 0, size);
}

char *arena_copy(struct arena *arena, const void *data, size_t size)
{
	char *copy = arena_alloc(arena, size + 1);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	char *text = NULL;
	va_list args;

	va_start(args, format);
	int size = vasprintf(&text, format, args);
	va_end(args);
	char *copy = arena_copy(arena, must_have(size < 0 ? NULL : text), (size_t)size);
	free(text);
	return copy;
}

void release_arena(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
}
