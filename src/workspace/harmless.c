#include "workspace/harmless.h"

#include <json-c/json_object_iterator.h>
#include <string.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/text.h"
#include "codec/json.h"

enum {
	SETTINGS_MAX = 1 << 20,
	STEPS_MAX = 16 << 20,
};

bool harmless_if_empty(const char *path)
{
	scoped(dir) DIR *dir = opendir(path);
	struct stat st;

	return dir ? !dir_next(dir)
		   : stat(path, &st) == 0 && S_ISREG(st.st_mode) && st.st_size == 0;
}

/* Returns the end of the comment at text, or NULL if parsers could disagree on where that is. */
static const char *skip_comment(const char *text)
{
	if (text[1] == '*') {
		const char *end = strstr(text + 2, "*/");

		return end ? end + 2 : NULL;
	}
	size_t size = strcspn(text, "\r\n");
	bool has_line_separator =
		memmem(text, size, "\u2028", 3) || memmem(text, size, "\u2029", 3);
	return text[1] != '/' || has_line_separator ||
			       (text[size] == '\r' && text[size + 1] != '\n')
		       ? NULL
		       : text + size;
}

static const char *skip_string(const char *text)
{
	for (text++; *text != '"'; text++)
		if ((unsigned char)*text < ' ' || (*text == '\\' && !*++text))
			return NULL;
	return text + 1;
}

/* Takes out comments and trailing commas. An editor must not see a key that is not seen here. */
static bool to_strict_json(const char *text, struct buf *out)
{
	size_t comma = 0; /* just after the last one, while only blanks have followed it */

	while (*text) {
		const char *next = text + 1;

		if (*text == '/' || *text == '"')
			next = *text == '/' ? skip_comment(text) : skip_string(text);
		if (!next || *text == '\'')
			return false;
		if (*text == '/' || strchr(" \t\r\n", *text)) {
			buf_putc(out, ' ');
		} else {
			if (comma && strchr("]}", *text))
				buf_cut(out, comma - 1);
			buf_add(out, text, (size_t)(next - text));
			comma = *text == ',' ? out->size : 0;
		}
		text = next;
	}
	return true;
}

static bool keys_match(struct json_object *object, const char *patterns)
{
	struct json_object_iterator end = json_object_iter_end(object);

	for (struct json_object_iterator member = json_object_iter_begin(object);
	     !json_object_iter_equal(&member, &end); json_object_iter_next(&member)) {
		const char *key = json_object_iter_peek_name(&member);
		struct json_object *value = json_object_iter_peek_value(&member);

		if (!glob_match_any(patterns, key))
			return false;
		/* "[python]" holds settings of any kind for one language. */
		if (*key == '[' &&
		    (!json_object_is_type(value, json_type_object) || !keys_match(value, patterns)))
			return false;
	}
	return true;
}

bool harmless_json(const char *path, const char *key_patterns)
{
	scoped(arena) struct arena arena = { 0 };
	scoped(json) struct json_object *settings = NULL;
	scoped(buf) struct buf strict = { 0 };
	struct error ignored;
	struct span text;

	/* json-c cuts a key at an escaped NUL. */
	if (file_read(&arena, AT_FDCWD, path, SETTINGS_MAX, &text, &ignored) < 0 ||
	    strlen(text.data) != text.size || strstr(text.data, "\\u0000"))
		return false;
	if (!to_strict_json(text.data + (text_starts(text.data, "\ufeff") ? 3 : 0), &strict))
		return false;
	if (strspn(buf_span(&strict).data, " ") == strict.size)
		return true;
	return json_decode(buf_span(&strict), &settings, &ignored) == 0 &&
	       json_object_is_type(settings, json_type_object) &&
	       keys_match(settings, key_patterns);
}

bool harmless_rebase(const char *path)
{
	scoped(arena) struct arena arena = { 0 };
	struct error ignored;
	struct span text;

	if (file_read(&arena, AT_FDCWD, path, STEPS_MAX, &text, &ignored) < 0 ||
	    strlen(text.data) != text.size)
		return false;
	for (const char *line = text.data; *line; line = strchrnul(line, '\n')) {
		line += strspn(line, " \t\r\n");
		if (*line == 'x' || text_starts(line, "exec"))
			return false;
	}
	return true;
}
