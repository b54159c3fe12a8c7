#include "policy/value.h"

#include <fnmatch.h>
#include <string.h>

#include "base/scoped.h"
#include "policy/regex.h"

/* A long double holds every 64-bit integer. */
static long double number_of(struct json_object *value)
{
	if (json_object_is_type(value, json_type_double))
		return json_object_get_double(value);
	if (json_object_get_int64(value) < 0)
		return json_object_get_int64(value);
	return json_object_get_uint64(value);
}

static enum truth equal(struct json_object *wanted, struct json_object *value)
{
	bool alike = json_is_number(wanted)
			     ? json_is_number(value)
			     : json_object_get_type(wanted) == json_object_get_type(value);

	return alike ? truth_of(json_equal(wanted, value)) : MAYBE;
}

static enum truth in_range(const struct value_test *test, struct json_object *value)
{
	if (!json_is_number(value))
		return MAYBE;
	return truth_of((!test->min || number_of(value) >= number_of(test->min)) &&
			(!test->max || number_of(value) <= number_of(test->max)));
}

static enum truth test_scalar(const struct value_test *test, struct json_object *value,
			      int64_t *steps)
{
	const char *text = json_as_text(value);
	enum truth truth = YES;

	/* Some readers stop at the NUL and others do not. */
	if (!text && json_object_is_type(value, json_type_string))
		return MAYBE;
	if (test->equals)
		truth = equal(test->equals, value);
	if (test->min || test->max)
		truth = truth_and(truth, in_range(test, value));
	if (!text)
		return test->glob || test->regex ? truth_and(truth, MAYBE) : truth;
	if (test->glob && fnmatch(test->glob, text, 0) != 0)
		return NO;
	return test->regex ? truth_and(truth, regex_finds(test->compiled, span_of(text), steps))
			   : truth;
}

/* rest is what is left of the dotted name. A list on the way stands for each of its entries. */
// NOLINTNEXTLINE(misc-no-recursion): the JSON parser limits the depth
static enum truth test_below(const struct value_test *test, const char *rest,
			     struct json_object *value, int64_t *steps)
{
	if (!value)
		return NO;
	if (json_object_is_type(value, json_type_array)) {
		enum truth truth = NO;

		for (size_t at = 0; at < json_count(value) && truth != MAYBE; at++) {
			enum truth entry =
				test_below(test, rest, json_object_array_get_idx(value, at), steps);

			truth = at ? truth_of_parts(truth, entry) : entry;
		}
		return truth;
	}
	if (!*rest)
		return test_scalar(test, value, steps);
	scoped(buf) struct buf key = { 0 };
	const char *end = strchrnul(rest, '.');

	buf_add(&key, rest, (size_t)(end - rest));
	return test_below(test, end + (*end == '.'), json_get(value, key.data), steps);
}

enum truth value_test_arguments(const struct value_test *test, struct json_object *arguments)
{
	int64_t steps = REGEX_STEPS_MAX;

	return test_below(test, test->name, arguments, &steps);
}

bool value_test_can_hold(const struct value_test *test)
{
	struct json_object *witness = test->equals ?: test->min ?: test->max;
	int64_t steps = REGEX_STEPS_MAX;

	return !witness || test_scalar(test, witness, &steps) == YES;
}
