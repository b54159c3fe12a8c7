/*
 * json-c's own reader, even when strict, takes NaN, single quotes and repeated keys, cuts keys at
 * a NUL, clamps integers and replaces half a surrogate pair. Policy must see what the sender meant.
 */
#include "codec/json.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/scoped.h"
#include "base/text.h"
#include "codec/json_string.h"

struct reader {
	const char *start, *at, *end;
	struct buf stack; /* the keys of the objects that are open, then the token being read */
	size_t values;
	struct error *err;
};

static int read_value(struct reader *reader, int depth, struct json_object **out);

static int malformed(const struct reader *reader, const char *problem)
{
	if (reader->at == reader->end)
		return fail(reader->err, ERR_INVALID, "not JSON: it ends too soon");
	return fail(reader->err, ERR_INVALID, "not JSON: %s at byte %td", problem,
		    reader->at - reader->start + 1);
}

static struct span rest(const struct reader *reader)
{
	return (struct span){ reader->at, (size_t)(reader->end - reader->at) };
}

static int peek(const struct reader *reader)
{
	return reader->at < reader->end ? (unsigned char)*reader->at : 0;
}

static bool take(struct reader *reader, const char *word)
{
	size_t size = strlen(word);
	bool is_there = size <= rest(reader).size && memcmp(reader->at, word, size) == 0;

	reader->at += is_there ? size : 0;
	return is_there;
}

static void skip_space(struct reader *reader)
{
	for (int next;
	     (next = peek(reader)) == ' ' || next == '\n' || next == '\r' || next == '\t';)
		reader->at++;
}

static bool take_mark(struct reader *reader, const char *mark)
{
	skip_space(reader);
	return take(reader, mark);
}

static bool take_digits(struct reader *reader)
{
	const char *first = reader->at;

	while (isdigit(peek(reader)))
		reader->at++;
	return reader->at > first;
}

/* The four digits after \u. */
static bool take_unit(struct reader *reader, unsigned *unit)
{
	*unit = 0;
	for (int i = 0; i < 4; i++, reader->at++) {
		int digit = peek(reader);

		if (!isxdigit(digit))
			return false;
		*unit = *unit << 4 | (unsigned)(isdigit(digit) ? digit - '0' : (digit & 7) + 9);
	}
	return true;
}

static void put_utf8(struct buf *out, unsigned code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	buf_putc(out, (char)((unsigned char)"\0\xc0\xe0\xf0"[more] | code >> 6 * more));
	while (more--)
		buf_putc(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

static int read_escape(struct reader *reader)
{
	static const char meanings[256] = {
		['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
		['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
	};
	unsigned code, low;

	if (meanings[peek(reader)]) {
		buf_putc(&reader->stack, meanings[peek(reader)]);
		reader->at++;
		return 0;
	}
	if (!take(reader, "u") || !take_unit(reader, &code))
		return malformed(reader, "an unknown escape");
	if (code >= 0xd800 && code <= 0xdfff) {
		if (code >= 0xdc00 || !take(reader, "\\u") || !take_unit(reader, &low) ||
		    low < 0xdc00 || low > 0xdfff)
			return malformed(reader, "half a surrogate pair");
		code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
	}
	put_utf8(&reader->stack, code);
	return 0;
}

/* Pushes what stands between here and the closing quote. */
static int read_string(struct reader *reader)
{
	for (;;) {
		struct span plain = { reader->at, json_plain_size(rest(reader)) };

		if (!utf8_valid(plain))
			return malformed(reader, "text that is not UTF-8 starts");
		buf_add(&reader->stack, plain.data, plain.size);
		reader->at += plain.size;
		if (take(reader, "\""))
			return 0;
		if (!take(reader, "\\"))
			return malformed(reader, "a control character is not escaped");
		if (read_escape(reader) < 0)
			return -1;
	}
}

static int read_number(struct reader *reader, struct json_object **out)
{
	const char *first = reader->at;
	size_t top = reader->stack.size;

	take(reader, "-");
	if (!take(reader, "0") && !take_digits(reader))
		return malformed(reader, "expected a value");
	const char *whole_end = reader->at;
	if (take(reader, ".") && !take_digits(reader))
		return malformed(reader, "expected a digit");
	if (take(reader, "e") || take(reader, "E")) {
		if (!take(reader, "+"))
			take(reader, "-");
		if (!take_digits(reader))
			return malformed(reader, "expected a digit");
	}
	buf_add(&reader->stack, first, (size_t)(reader->at - first));
	const char *text = reader->stack.data + top;

	errno = 0;
	if (reader->at == whole_end && strcmp(text, "-0") != 0) {
		*out = must_have(json_object_new_int64(strtoll(text, NULL, 10)));
	} else {
		double number = strtod(text, NULL);

		errno = fpclassify(number) == FP_SUBNORMAL ? 0 : errno;
		*out = must_have(json_object_new_double_s(number, text));
	}
	if (errno == ERANGE)
		return fail(reader->err, ERR_INVALID, "the number %.40s is out of range", text);
	return 0;
}

static int read_items(struct reader *reader, int depth, struct json_object *array)
{
	if (take_mark(reader, "]"))
		return 0;
	do {
		struct json_object *item = NULL;
		int status = read_value(reader, depth, &item);

		json_push(array, item);
		if (status < 0)
			return -1;
	} while (take_mark(reader, ","));
	return take(reader, "]") ? 0 : malformed(reader, "expected ',' or ']'");
}

static int read_member(struct reader *reader, int depth, struct json_object *object)
{
	struct json_object *value = NULL;
	size_t top = reader->stack.size;

	if (!take_mark(reader, "\""))
		return malformed(reader, "expected a key in double quotes");
	if (read_string(reader) < 0)
		return -1;
	const char *key = buf_span(&reader->stack).data + top;
	if (strlen(key) < reader->stack.size - top)
		return fail(reader->err, ERR_INVALID, "a key holds a NUL character");
	if (json_object_object_get_ex(object, key, NULL))
		return fail(reader->err, ERR_INVALID, "the key '%.80s' is repeated", key);
	if (!take_mark(reader, ":"))
		return malformed(reader, "expected ':'");
	buf_putc(&reader->stack, '\0');
	int status = read_value(reader, depth, &value);
	json_set(object, reader->stack.data + top, value);
	buf_cut(&reader->stack, top);
	return status;
}

static int read_members(struct reader *reader, int depth, struct json_object *object)
{
	if (take_mark(reader, "}"))
		return 0;
	do {
		if (json_object_object_length(object) == JSON_KEYS_MAX)
			return fail(reader->err, ERR_LIMIT, "an object has more than %d keys",
				    JSON_KEYS_MAX);
		if (read_member(reader, depth, object) < 0)
			return -1;
	} while (take_mark(reader, ","));
	return take(reader, "}") ? 0 : malformed(reader, "expected ',' or '}'");
}

static int read_scalar(struct reader *reader, struct json_object **out)
{
	size_t top = reader->stack.size;
	bool is_true = take(reader, "true");

	if (is_true || take(reader, "false")) {
		*out = must_have(json_object_new_boolean(is_true));
	} else if (take(reader, "\"")) {
		if (read_string(reader) < 0)
			return -1;
		*out = json_span(
			(struct span){ reader->stack.data + top, reader->stack.size - top });
	} else if (!take(reader, "null") && read_number(reader, out) < 0) {
		return -1;
	}
	buf_cut(&reader->stack, top);
	return 0;
}

/* The caller owns *out even after a failure. */
static int read_value(struct reader *reader, int depth, struct json_object **out)
{
	bool is_object = take_mark(reader, "{");

	reader->values += is_object ? JSON_OBJECT_COST : 1;
	if (reader->values > JSON_VALUES_MAX)
		return fail(reader->err, ERR_LIMIT,
			    "the JSON holds too many values; the most is %d", JSON_VALUES_MAX);
	if (!is_object && !take(reader, "["))
		return read_scalar(reader, out);
	if (depth == JSON_DEPTH_MAX)
		return fail(reader->err, ERR_INVALID, "the JSON is nested more than %d deep",
			    JSON_DEPTH_MAX);
	*out = is_object ? json_new_object() : must_have(json_object_new_array_ext(2));
	return (is_object ? read_members : read_items)(reader, depth + 1, *out);
}

int json_decode(struct span text, struct json_object **out, struct error *err)
{
	const char *start = text.data ?: "";
	struct reader reader = { start, start, start + text.size, .err = err };

	*out = NULL;
	if (text.size > JSON_BYTES_MAX)
		return fail(err, ERR_LIMIT, "the JSON is larger than %d MiB", JSON_BYTES_MAX >> 20);
	int status = read_value(&reader, 0, out);
	skip_space(&reader);
	if (status == 0 && reader.at < reader.end)
		status = malformed(&reader, "more follows the value");
	if (status < 0)
		release_json(out);
	release_buf(&reader.stack);
	return status;
}
