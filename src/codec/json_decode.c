#include "codec/json.h"

#include <ctype.h>
#include <fnmatch.h>
#include <json-c/json_tokener.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "codec/json_string.h"

/*
 * The length of an escape, or 0 if json-c would read it as U+FFFD: half a surrogate pair, or a pair
 * whose character's low 16 bits look like one.
 */
static size_t escape_size(const char *at, size_t left)
{
	char copy[sizeof("\\ud83d\\ude00")] = { 0 };

	memcpy(copy, at, MIN(left, sizeof(copy) - 1));
	if (copy[1] != 'u' || fnmatch("??d[89a-f]*", copy, FNM_CASEFOLD) != 0)
		return 2;
	return fnmatch("??d[89ab]??\\\\ud[c-f]??", copy, FNM_CASEFOLD) == 0 &&
			       fnmatch("????[37bf][67]*", copy, FNM_CASEFOLD) != 0
		       ? sizeof(copy) - 1
		       : 0;
}

/* Even when strict, json-c reads NaN, 'key', 1. and 01.5, and writes such numbers out again. */
static bool is_stray(struct span text, size_t at)
{
	int byte = (unsigned char)text.data[at];
	int before = at ? (unsigned char)text.data[at - 1] : ' ';
	int after = at + 1 < text.size ? (unsigned char)text.data[at + 1] : ' ';

	if (before == '-' && at > 1 && (text.data[at - 2] | 0x20) == 'e')
		before = 'e';
	return strchr("'NI", byte) || (byte == '.' && !(isdigit(before) && isdigit(after))) ||
	       (byte == '0' && isdigit(after) && !strchr("0123456789.eE+", before));
}

/* It also has no bound on the memory that it takes. */
static int screen(struct span text, struct error *err)
{
	bool in_string = false;
	size_t values = 1;

	for (size_t at = 0, size; at < text.size; at += size) {
		if (in_string)
			at += json_plain_size((struct span){ text.data + at, text.size - at - 1 });
		const char *byte = text.data + at;

		size = in_string && *byte == '\\' ? escape_size(byte, text.size - at) : 1;
		if (!size || !*byte || (!in_string && is_stray(text, at)))
			return fail(err, ERR_INVALID,
				    "not JSON: byte %zu cannot be read as written", at + 1);
		in_string ^= *byte == '"';
		if (!in_string)
			values += *byte == '{' ? JSON_OBJECT_COST : *byte == ',' || *byte == '[';
		if (values > JSON_VALUES_MAX)
			return fail(err, ERR_LIMIT,
				    "the JSON holds too many values; the most is %d",
				    JSON_VALUES_MAX);
	}
	return 0;
}

int json_decode(struct span text, struct json_object **out, struct error *err)
{
	*out = NULL;
	if (text.size > JSON_BYTES_MAX)
		return fail(err, ERR_LIMIT, "the JSON is larger than %d MiB", JSON_BYTES_MAX >> 20);
	if (!utf8_valid(text))
		return fail(err, ERR_INVALID, "not JSON: it is not UTF-8");
	if (screen(text, err) < 0)
		return -1;
	struct json_tokener *tokener = must_have(json_tokener_new_ex(JSON_DEPTH_MAX));

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	*out = json_tokener_parse_ex(tokener, text.data ?: "", (int)text.size);
	if (json_tokener_get_error(tokener) == json_tokener_continue)
		*out = json_tokener_parse_ex(tokener, "", 1); /* the end of a bare number */
	enum json_tokener_error problem = json_tokener_get_error(tokener);

	json_tokener_free(tokener);
	if (problem == json_tokener_error_depth)
		return fail(err, ERR_INVALID, "the JSON is nested more than %d deep",
			    JSON_DEPTH_MAX);
	if (problem != json_tokener_success)
		return fail(err, ERR_INVALID, "not JSON: %s", json_tokener_error_desc(problem));
	return 0;
}
