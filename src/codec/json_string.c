#include "codec/json_string.h"

#include <endian.h>
#include <json-c/printbuf.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "codec/json.h"

enum {
	BLOCK = 16,
	PIECE = 2048,
	ESCAPE_MAX = sizeof("\\u0000") - 1,
};

/* Reads a whole block. Returns BLOCK if all of it is plain. */
static inline size_t plain_in_block(const char *text)
{
	unsigned char bytes __attribute__((vector_size(BLOCK)));
	uint64_t halves[2];

	memcpy(&bytes, text, BLOCK);
	__auto_type special = (bytes < ' ') | (bytes == '"') | (bytes == '\\');
	memcpy(halves, &special, BLOCK);
	if (!(halves[0] | halves[1]))
		return BLOCK;
	size_t half = !halves[0];
	return 8 * half + (size_t)__builtin_ctzll(le64toh(halves[half])) / 8;
}

static bool is_plain(unsigned char byte)
{
	return byte >= ' ' && byte != '"' && byte != '\\';
}

size_t json_plain_size(struct span text)
{
	size_t size = 0;

	for (; text.size - size >= BLOCK; size += BLOCK) {
		size_t plain = plain_in_block(text.data + size);

		if (plain < BLOCK)
			return size + plain;
	}
	while (size < text.size && is_plain((unsigned char)text.data[size]))
		size++;
	return size;
}

static inline char *put_byte(char *out, unsigned char byte)
{
	static const char letters[256] = {
		['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
		['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't',
	};
	static const char hex[] = "0123456789abcdef";

	if (letters[byte]) {
		*out++ = '\\';
		*out++ = letters[byte];
	} else if (byte < ' ') {
		out = mempcpy(out, "\\u00", 4);
		*out++ = hex[byte >> 4];
		*out++ = hex[byte & 15];
	} else {
		*out++ = (char)byte;
	}
	return out;
}

/* out has room for every byte to be escaped. Returns its end. */
static char *escape(char *out, const char *at, const char *end)
{
	while (end - at >= BLOCK) {
		size_t plain = plain_in_block(at);

		memcpy(out, at, BLOCK);
		if (plain == BLOCK) {
			out += BLOCK;
			at += BLOCK;
		} else {
			out = put_byte(out + plain, (unsigned char)at[plain]);
			at += plain + 1;
		}
	}
	while (at < end)
		out = put_byte(out, (unsigned char)*at++);
	return out;
}

/* json-c's own serializer drops what it has no memory for; this one aborts. */
static void append(struct printbuf *out, const char *data, ptrdiff_t size)
{
	must_have(printbuf_memappend(out, data, (int)size) < 0 ? NULL : out);
}

static int serialize(struct json_object *value, struct printbuf *out,
		     int level __attribute__((unused)), int flags __attribute__((unused)))
{
	struct span text = json_as_span(value);
	char piece[PIECE * ESCAPE_MAX];

	append(out, "\"", 1);
	for (size_t done = 0; done < text.size; done += PIECE) {
		const char *at = text.data + done;

		append(out, piece, escape(piece, at, at + MIN(PIECE, text.size - done)) - piece);
	}
	append(out, "\"", 1);
	return 0;
}

struct json_object *json_span(struct span text)
{
	int size = text.size < INT_MAX ? (int)text.size : -1;
	struct json_object *value =
		must_have(json_object_new_string_len(size ? text.data : "", size));

	/* A short one is not worth the serializer's buffer. */
	if (size > 8 * BLOCK)
		json_object_set_serializer(value, serialize, NULL, NULL);
	return value;
}
