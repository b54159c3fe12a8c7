/* Finds the lines that a pattern matches. Each is matched alone, without its ending. */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/buf.h"
#include "shell/search/finder.h"
#include "shell/search/needles.h"

/* It does not change once it is compiled, so threads share it. */
struct pattern {
	pcre2_code *code;
	pcre2_code *ascii_code; /* the same for ASCII lines, and faster; may be NULL */
	struct finder needles[NEEDLES_MAX];
	size_t needle_count;
	struct arena arena;
};

int pattern_compile(const char *text, bool is_regex, bool ignores_case, struct pattern *out,
		    struct error *err);
void release_pattern(struct pattern *pattern);

/* One thread's means of matching. Set the first three members, and leave the others zero. */
struct matcher {
	const struct pattern *pattern;
	bool (*is_stopped)(const void *context);
	const void *context;

	pcre2_match_data *data;
	pcre2_match_context *limits;
	pcre2_jit_stack *stack;
	struct buf mended;
	size_t needle_at[NEEDLES_MAX];
};

void release_matcher(struct matcher *matcher);

/* Lines to look through. */
struct haystack {
	struct span text;
	bool lacks_start, lacks_end; /* of its first line, and of its last */
};

enum match {
	MATCH_NONE,
	MATCH_FOUND,
	MATCH_GAVE_UP, /* at a limit of time or memory, or because it was stopped */
};

struct hit {
	size_t line;  /* where it starts in the haystack */
	size_t match; /* and the match in it */
};

/*
 * The first such line from the one that starts at `from`. The calls for one haystack start with 0
 * and move forward.
 */
enum match matcher_next(struct matcher *matcher, const struct haystack *haystack, size_t from,
			struct hit *out);
