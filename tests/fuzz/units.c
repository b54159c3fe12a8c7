/* A quantity is within its stated range, and is printed in a way that reads as nearly the same. */
#include "fuzz.h"

#include <stdlib.h>

#include "base/units.h"

static bool is_near(int64_t printed, int64_t exact)
{
	return llabs(printed - exact) <= exact / 16;
}

static void fuzz(struct arena *arena, struct span input)
{
	const char *text = take_line(arena, &input);
	int64_t value, again;
	struct error err;

	if (duration_parse(text, &value, &err) == 0) {
		assert(value >= 0);
		assert(duration_parse(duration_format(arena, value), &again, &err) == 0);
		assert(is_near(again, value));
	}
	if (size_parse(text, &value, &err) == 0 && value != INT64_C(1) << 50) {
		assert(value >= 0 && value < INT64_C(1) << 50);
		assert(size_parse(size_format(arena, value), &again, &err) == 0);
		assert(is_near(again, value));
	}
	if (count_parse(text, 1, 1000, &value, &err) == 0)
		assert(value >= 1 && value <= 1000 && value == strtol(text, NULL, 10));
	if (thousandths_parse(text, &value, &err) == 0)
		assert(value >= 0 && value <= 1000000000);
}
