#include "base/quote.h"

#include <string.h>

#include "base/scoped.h"
#include "base/text.h"

/* The length of the character that starts text, or 0 if it cannot stand as it is. */
static size_t plain_size(const char *text)
{
	unsigned code;

	if (*text >= ' ' && *text <= '~')
		return 1;
	size_t size = utf8_next((struct span){ text, strnlen(text, 4) }, &code);
	return size && !text_misleads(code) ? size : 0;
}

const char *path_quote(struct arena *arena, const char *path)
{
	scoped(buf) struct buf quoted = { 0 };
	const char *at = path;

	for (size_t size; *at && (size = plain_size(at));)
		at += size;
	if (!*at && *path != '"')
		return path;
	buf_putc(&quoted, '"');
	for (size_t size; *path; path += size ?: 1) {
		if (!(size = plain_size(path)))
			buf_printf(&quoted, "\\%03o", (unsigned char)*path);
		else if (*path == '"' || *path == '\\')
			buf_putc(&quoted, '\\');
		buf_add(&quoted, path, size);
	}
	buf_putc(&quoted, '"');
	return buf_keep(arena, &quoted);
}

const char *path_unquote(struct arena *arena, const char *text)
{
	static const char letters[] = "\"\\abtnvfr", meanings[] = "\"\\\a\b\t\n\v\f\r";

	if (*text != '"')
		return text;
	char *path = arena_alloc(arena, strlen(text)), *end = path;
	const char *at = text + 1;

	for (; *at && *at != '"'; at++, end++) {
		if (*at != '\\') {
			*end = *at;
		} else if (at[1] && strchr(letters, at[1])) {
			*end = meanings[strchr(letters, *++at) - letters];
		} else if (strspn(at + 1, "01234567") >= 3 && at[1] <= '3') {
			*end = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
			at += 3;
		}
		if (!*end)
			return text;
	}
	return *at && !at[1] ? path : text;
}
