/* A rule's regular expressions, over untrusted text. */
#pragma once

#include "policy/match.h"

struct regex;

int regex_compile(const char *pattern, struct regex **out, struct error *err);
void release_regex(struct regex **regex);

/* The work that one test of an argument may take, in steps of some nanoseconds each. */
enum {
	REGEX_STEPS_MAX = 20 * 1000 * 1000
};

/* Takes its work from *steps, and gives MAYBE if that runs out. */
enum truth regex_finds(const struct regex *regex, struct span text, int64_t *steps);
