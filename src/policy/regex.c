#include "policy/regex.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
	HEAP_KIB_MAX = 8 * 1024
};

int regex_compile(const char *pattern, struct regex **out, struct error *err)
{
	const uint32_t options =
		PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_DOLLAR_ENDONLY | PCRE2_AUTO_CALLOUT;
	PCRE2_UCHAR message[128];
	PCRE2_SIZE offset;
	int code;

	*out = (struct regex *)pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options,
					     &code, &offset, NULL);
	if (*out)
		return 0;
	pcre2_get_error_message(code, message, sizeof(message));
	return fail(err, ERR_INVALID, "the regex has a mistake at offset %zu: %s", offset,
		    (const char *)message);
}

void release_regex(struct regex **regex)
{
	pcre2_code_free((pcre2_code *)*regex);
	*regex = NULL;
}

struct meter {
	int64_t steps;
	PCRE2_SIZE position;
};

/*
 * PCRE2's own match limit starts afresh at each position and does not count a scan, so it lets a
 * search take quadratic time. This is called before each item of the pattern, and counts both.
 */
static int count_steps(pcre2_callout_block *block, void *data)
{
	struct meter *meter = data;

	if (!(block->callout_flags & PCRE2_CALLOUT_STARTMATCH))
		meter->steps -= llabs((int64_t)block->current_position - (int64_t)meter->position);
	meter->position = block->current_position;
	return --meter->steps < 0 ? PCRE2_ERROR_CALLOUT : 0;
}

enum truth regex_finds(const struct regex *regex, struct span text, int64_t *steps)
{
	pcre2_match_context *context = must_have(pcre2_match_context_create(NULL));
	pcre2_match_data *data = must_have(pcre2_match_data_create(1, NULL));
	struct meter meter = { *steps };

	pcre2_set_heap_limit(context, HEAP_KIB_MAX);
	pcre2_set_callout(context, count_steps, &meter);
	int result = pcre2_match((const pcre2_code *)regex, (PCRE2_SPTR)text.data, text.size, 0, 0,
				 data, context);

	pcre2_match_data_free(data);
	pcre2_match_context_free(context);
	*steps = meter.steps;
	if (result >= 0)
		return YES;
	return result == PCRE2_ERROR_NOMATCH ? NO : MAYBE;
}
