/* cmocka, with the headers that it expects before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* durward has a fail() of its own. */
#undef fail
#undef fail_msg

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A span of a literal, which may hold NULs. */
#define BYTES(text) ((struct span){ text, sizeof(text) - 1 })

/* A seeded generator for property tests: a number below limit. */
static inline size_t random_below(uint64_t *seed, size_t limit)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(*seed >> 33) % limit;
}
