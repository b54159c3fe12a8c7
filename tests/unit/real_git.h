/* For tests that compare with the git program: each works in a new directory of its own. */
#pragma once

#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/list.h"
#include "base/path.h"

static struct arena arena;
static struct error err;
static const char *top;

#define GIT_TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

#define random_of(seed, array) ((array)[random_below(seed, ARRAY_SIZE(array))])

static inline int enter_scratch(void **state __attribute__((unused)))
{
	const char *path = arena_strdup(&arena, getenv("PATH") ?: "/usr/bin:/bin");

	top = mkdtemp(arena_strdup(&arena, "/tmp/durward-unit-XXXXXX"));
	assert_non_null(top);
	/* Run from a hook, git would otherwise find the developer's own repository. */
	clearenv();
	setenv("PATH", path, 1);
	setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
	/* Zeroes git's new memory, which it reads after a damaged name. */
	setenv("MALLOC_PERTURB_", "255", 1);
	return chdir(top);
}

static inline int leave_scratch(void **state __attribute__((unused)))
{
	int result = chdir("/") < 0 ? -1 : tree_remove(AT_FDCWD, top);

	release_arena(&arena);
	return result;
}

static inline void save(const char *path, struct span text)
{
	unlink(path);
	assert_int_equal(file_create(AT_FDCWD, path, text, 0600), 0);
}

/* Whether the script succeeds. Adds the NUL-ended records that it prints to *out, if given. */
static inline bool shell(const char *script, struct strings *out)
{
	FILE *output = popen(script, "re"); // NOLINT(cert-env33-c): the scripts are the tests' own
	struct span text;

	assert_non_null(output);
	assert_int_equal(read_all(&arena, fileno(output), 1 << 24, &text, &err), 0);
	for (size_t at = 0; out && at < text.size; at += strlen(text.data + at) + 1)
		list_add(&arena, out, text.data + at);
	return pclose(output) == 0;
}
