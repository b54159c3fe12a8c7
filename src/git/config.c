#include "git/config.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

/* The grammar is that of git-config(1). What git takes is taken here, but for a NUL byte. */
struct reader {
	const char *at, *end;
	int line;
};

/* The end of the text reads as a newline, and so does CRLF. */
static char take(struct reader *reader)
{
	if (reader->at == reader->end)
		return '\n';
	if (*reader->at == '\r' && reader->at + 1 < reader->end && reader->at[1] == '\n')
		reader->at++;
	reader->line += *reader->at == '\n';
	return *reader->at++;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

/* Appends a name in lower case, and returns the character after it. */
static char take_name(struct reader *reader, char c, const char *also, struct buf *out)
{
	for (; isalnum((unsigned char)c) || strchr(also, c); c = take(reader))
		buf_putc(out, (char)tolower((unsigned char)c));
	return c;
}

static void skip_line(struct reader *reader)
{
	while (take(reader) != '\n')
		continue;
}

/* After the '['. */
static bool take_section(struct reader *reader, struct buf *out)
{
	buf_cut(out, 0);
	char c = take_name(reader, take(reader), "-.", out);
	if (!is_blank(c))
		return c == ']' && out->size;
	while (is_blank(c))
		c = take(reader);
	if (c != '"')
		return false;
	buf_putc(out, '.');
	while ((c = take(reader)) != '"') {
		if (c == '\\')
			c = take(reader);
		if (c == '\n')
			return false;
		buf_putc(out, c);
	}
	return take(reader) == ']';
}

/* After the '='. */
static bool take_value(struct reader *reader, struct buf *out)
{
	static const char escapes[] = "ntb\\\"", meanings[] = "\n\t\b\\\"";
	size_t solid = 0; /* the size without blanks at the end */
	bool quoted = false;

	for (char c; (c = take(reader)) != '\n';) {
		if (!quoted && (c == '#' || c == ';')) {
			skip_line(reader);
			break;
		}
		if (!quoted && is_blank(c)) {
			if (out->size)
				buf_putc(out, c);
			continue;
		}
		if (c == '"') {
			quoted = !quoted;
		} else if (c != '\\') {
			buf_putc(out, c);
		} else if ((c = take(reader)) != '\n') {
			const char *escape = strchr(escapes, c);

			if (!escape)
				return false;
			buf_putc(out, meanings[escape - escapes]);
		}
		solid = out->size;
	}
	buf_cut(out, solid);
	return !quoted;
}

static bool take_setting(struct arena *arena, struct reader *reader, char first,
			 const struct buf *section, struct git_setting *out)
{
	scoped(buf) struct buf name = { 0 };
	scoped(buf) struct buf value = { 0 };
	char c = take_name(reader, first, "-", &name);

	while (c == ' ' || c == '\t')
		c = take(reader);
	if (c != '\n' && (c != '=' || !take_value(reader, &value)))
		return false;
	out->key = arena_printf(arena, "%s.%s", buf_span(section).data, name.data);
	out->value = c == '\n' ? "true" : buf_keep(arena, &value);
	return true;
}

int git_config_parse(struct arena *arena, struct span text, struct git_config *out,
		     struct error *err)
{
	struct reader reader = { text.data, text.data + text.size, 1 };
	scoped(buf) struct buf section = { 0 };
	struct git_setting setting = { 0 };
	const char *indent = reader.at;
	size_t key_bytes = 0;

	*out = (struct git_config){ .text = text };
	if (memchr(text.data, '\0', text.size))
		return fail(err, ERR_INVALID, "it holds a NUL byte");
	if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
		indent = reader.at += 3;
	while (reader.at < reader.end) {
		int line = reader.line;
		char c = take(&reader);

		if (is_blank(c))
			continue;
		if (c == '#' || c == ';') {
			skip_line(&reader);
		} else if (c == '[' && take_section(&reader, &section)) {
			setting.header = (struct span){ indent, (size_t)(reader.at - indent) };
		} else if (isalpha((unsigned char)c) &&
			   take_setting(arena, &reader, c, &section, &setting)) {
			setting.text = (struct span){ indent, (size_t)(reader.at - indent) };
			/* Git lets a name stand before any section, but never looks it up. */
			if (section.size)
				list_add(arena, out, setting);
			key_bytes += section.size; /* each key repeats it */
			if (key_bytes > GIT_CONFIG_MAX)
				return fail(err, ERR_LIMIT, "its keys are too long");
		} else if (c != '\n') {
			return fail(err, ERR_INVALID, "line %d is not git configuration", line);
		}
		indent = reader.at;
	}
	return 0;
}

int git_config_read(struct arena *arena, const char *path, struct git_config *out,
		    struct error *err)
{
	struct span text;

	*out = (struct git_config){ .text = span_of("") };
	if (file_read(arena, AT_FDCWD, path, GIT_CONFIG_MAX, &text, err) < 0)
		return -1;
	return git_config_parse(arena, text, out, err) < 0 ? fail_context(err, "%s", path) : 0;
}

const char *git_config_get(const struct git_config *config, const char *key)
{
	const char *value = NULL;

	list_each(setting, config)
		if (strcmp(setting->key, key) == 0)
			value = setting->value;
	return value;
}

static int compare_settings(const void *first, const void *second)
{
	const struct git_setting *a = first, *b = second;
	int order = strcmp(a->key, b->key);

	return order ? order : (a->text.data > b->text.data) - (a->text.data < b->text.data);
}

static const struct git_setting *sorted(struct arena *arena, const struct git_config *config)
{
	void *copy = arena_copy(arena, config->items, config->count * sizeof(*config->items));

	qsort(copy, config->count, sizeof(*config->items), compare_settings);
	return copy;
}

struct strings git_config_changes(struct arena *arena, const struct git_config *before,
				  const struct git_config *after)
{
	const struct git_setting *a = sorted(arena, before), *a_end = a + before->count;
	const struct git_setting *b = sorted(arena, after), *b_end = b + after->count;
	struct strings keys = { 0 };

	while (a < a_end || b < b_end) {
		int order = a == a_end ? 1 : b == b_end ? -1 : strcmp(a->key, b->key);

		if (order || strcmp(a->value, b->value) != 0)
			list_add(arena, &keys, order < 0 ? a->key : b->key);
		a += order <= 0;
		b += order >= 0;
	}
	strings_sort(&keys);
	return keys;
}

static void print_escaped(struct buf *out, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (strchr("\\\"\n", text[i]))
			buf_putc(out, '\\');
		buf_add(out, text[i] == '\n' ? "n" : text + i, 1);
	}
}

void git_config_print(struct buf *out, const char *previous, const char *key, const char *value)
{
	const char *first_dot = strchrnul(key, '.'), *name = strrchr(key, '.') + 1;
	size_t section_size = (size_t)(name - key), size = strlen(value);
	bool quoted =
		strpbrk(value, "#;\t\r") || (size && (*value == ' ' || value[size - 1] == ' '));

	if (!previous || strncmp(previous, key, section_size) != 0 ||
	    strchr(previous + section_size, '.')) {
		buf_printf(out, "[%.*s", (int)(first_dot - key), key);
		if (first_dot + 1 < name) {
			buf_puts(out, " \"");
			print_escaped(out, first_dot + 1, (size_t)(name - first_dot - 2));
			buf_putc(out, '"');
		}
		buf_puts(out, "]\n");
	}
	buf_printf(out, "\t%s = %s", name, quoted ? "\"" : "");
	print_escaped(out, value, size);
	buf_puts(out, quoted ? "\"\n" : "\n");
}

/* Copies up to the start of a part, and skips it. */
static void leave_out(struct buf *out, const char **copied, struct span part)
{
	buf_add(out, *copied, (size_t)(part.data - *copied));
	*copied = part.data + part.size;
}

/* So that what follows cannot continue a value or a comment. */
static void end_last_line(struct buf *out)
{
	if (out->size && out->data[out->size - 1] != '\n')
		buf_putc(out, '\n');
	if (out->size > 2 && memchr(out->data + out->size - 3, '\\', 2))
		buf_putc(out, '\n');
}

struct span git_config_replace(struct arena *arena, const struct git_config *config,
			       const struct strings *keys, const struct git_config *source)
{
	const char *copied = config->text.data, *end = copied + config->text.size, *previous = NULL;
	scoped(buf) struct buf out = { 0 };

	for (size_t first = 0, next = 0; first < config->count; first = next) {
		struct span header = config->items[first].header;
		bool emptied = true;

		for (; next < config->count && config->items[next].header.data == header.data;
		     next++)
			emptied &= strings_search(keys, config->items[next].key);
		header.size += header.data[header.size] == '\n';
		if (emptied)
			leave_out(&out, &copied, header);
		for (size_t i = first; i < next; i++)
			if (strings_search(keys, config->items[i].key))
				leave_out(&out, &copied, config->items[i].text);
	}
	leave_out(&out, &copied, (struct span){ end, 0 });
	list_each(setting, source) {
		if (!strings_search(keys, setting->key))
			continue;
		if (!previous)
			end_last_line(&out);
		git_config_print(&out, previous, setting->key, setting->value);
		previous = setting->key;
	}
	return (struct span){ buf_keep(arena, &out), out.size };
}
