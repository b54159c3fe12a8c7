/*
 * Needles are plain strings of which every match of a regular expression holds at least one.
 * Looking for them first is many times faster than trying the expression on each line.
 */
#pragma once

#include "base/list.h"

enum {
	NEEDLES_MAX = 24
};

/*
 * None, if the expression promises none worth looking for or uses syntax that is not known here.
 * PCRE2 must have accepted it. If case is ignored the needles are ASCII; a leading (?i) sets that.
 */
struct strings needles_of(struct arena *arena, const char *regex, bool *ignores_case);
