#include "codec/yaml_scalar.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"

/* Each word has a space on both sides. */
static bool is_among(const char *text, const char *words)
{
	size_t size = strlen(text);

	for (; words[1]; words = strchr(words + 1, ' '))
		if (strcspn(words + 1, " ") == size && memcmp(words + 1, text, size) == 0)
			return true;
	return false;
}

static const char *after_sign(const char *text)
{
	return text + (*text == '+' || *text == '-');
}

static bool is_run_of(const char *text, const char *digits)
{
	return *text && !text[strspn(text, digits)];
}

/* 0 for what is not an integer. */
static int base_of(const char *text)
{
	if (text_starts(text, "0o") && is_run_of(text + 2, "01234567"))
		return 8;
	if (text_starts(text, "0x") && is_run_of(text + 2, DIGITS "abcdefABCDEF"))
		return 16;
	return is_run_of(after_sign(text), DIGITS) ? 10 : 0;
}

static bool is_fraction(const char *text)
{
	char *end = NULL;

	return is_run_of(text, DIGITS "+-.eE") && (strtod(text, &end), !*end);
}

static struct json_object *fraction_of(const char *text)
{
	struct json_object *number;
	struct error unlike_json;

	/* Where JSON spells it the same way, 0.1 does not become 0.10000000000000001. */
	bool is_json = json_decode(span_of(text), &number, &unlike_json) == 0;

	errno = 0;
	double value = strtod(text, NULL);
	return is_json ? number : must_have(json_object_new_double(value));
}

int yaml_scalar(const char *text, struct json_object **out, struct error *err)
{
	int base = base_of(text);

	*out = NULL;
	errno = 0;
	if (is_among(text, " true True TRUE false False FALSE "))
		*out = must_have(json_object_new_boolean(*text == 't' || *text == 'T'));
	else if (base)
		*out = must_have(
			json_object_new_int64(strtoll(text + (base == 10 ? 0 : 2), NULL, base)));
	else if (is_fraction(text))
		*out = fraction_of(text);
	else if (is_among(after_sign(text), " .inf .Inf .INF ") ||
		 is_among(text, " .nan .NaN .NAN "))
		errno = ERANGE;
	else if (*text && !is_among(text, " ~ null Null NULL "))
		*out = json_text(text);
	if (errno != ERANGE || json_as_text(*out))
		return 0;
	release_json(out);
	return fail(err, ERR_INVALID,
		    "the number %.40s is out of range; if it is text, put it in quotes", text);
}
