#include "shell/files/replace.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/scoped.h"
#include "shell/lines.h"

enum {
	NAMED_MATCHES_MAX = 20
};

/* A text, the view of it that is searched, and a position in both that only moves forward. */
struct cursor {
	struct span text, view;
	size_t in_text, in_view;
	size_t line_end; /* the newline that tells how lines end here */
	bool is_in_last_line;
};

static const char *find(struct span text, size_t from, struct span wanted)
{
	return memmem(text.data + from, text.size - from, wanted.data, wanted.size);
}

static bool holds_return(struct span text)
{
	return memchr(text.data, '\r', text.size) != NULL;
}

static size_t line_of(struct span text, const char *at)
{
	return newlines_count((struct span){ text.data, (size_t)(at - text.data) }) + 1;
}

static bool is_crlf(struct span text, size_t at)
{
	return text.data[at] == '\r' && at + 1 < text.size && text.data[at + 1] == '\n';
}

static bool is_space(struct span text, size_t at)
{
	return isspace((unsigned char)text.data[at]);
}

static struct span without(struct span text, bool (*is_dropped)(struct span, size_t),
			   struct buf *room)
{
	char *kept = buf_reserve(room, text.size);
	size_t size = 0;

	for (size_t at = 0; at < text.size; at++)
		if (!is_dropped(text, at))
			kept[size++] = text.data[at];
	buf_commit(room, size);
	return buf_span(room);
}

static int explain_none(struct span text, struct span old, struct error *err)
{
	scoped(buf) struct buf bare_text = { 0 }, bare_old = { 0 };
	const char *match =
		find(without(text, is_space, &bare_text), 0, without(old, is_space, &bare_old));

	if (text.size >= 2 &&
	    (!memcmp(text.data, "\xff\xfe", 2) || !memcmp(text.data, "\xfe\xff", 2)))
		return fail(err, ERR_CONFLICT, "no match for old: the file is UTF-16, not UTF-8");
	if (!match || !bare_old.size)
		return fail(err, ERR_CONFLICT,
			    "no match for old; read the file again, and copy the text exactly");
	size_t at = 0;
	for (size_t before = (size_t)(match - bare_text.data); is_space(text, at) || before--;)
		at++;
	return fail(err, ERR_CONFLICT,
		    "no match for old, but the text at line %zu differs only in whitespace; "
		    "copy its spaces, tabs and line breaks exactly",
		    line_of(text, text.data + at));
}

/* Matches that overlap count too: either could be the one that was meant. */
static int explain_several(struct span view, struct span old, struct error *err)
{
	scoped(buf) struct buf lines = { 0 };
	const char *counted = view.data, *match = find(view, 0, old);
	size_t line = 1, count = 0;

	for (; match && count < NAMED_MATCHES_MAX; count++) {
		line += newlines_count((struct span){ counted, (size_t)(match - counted) });
		buf_printf(&lines, "%s%zu", count ? ", " : "", line);
		counted = match;
		match = find(view, (size_t)(match - view.data) + 1, old);
	}
	return fail(err, ERR_CONFLICT,
		    "old matches %s%zu times, at lines %s%s; "
		    "add the text around the one that you mean, or set all to replace each",
		    match ? "more than " : "", count, lines.data, match ? ", ..." : "");
}

/* Moves to a position in the view, and returns the text that was passed. */
static struct span advance(struct cursor *cursor, size_t to)
{
	size_t from = cursor->in_text;

	if (cursor->view.size == cursor->text.size)
		cursor->in_text = cursor->in_view = to;
	for (; cursor->in_view < to; cursor->in_view++)
		cursor->in_text += is_crlf(cursor->text, cursor->in_text) ? 2 : 1;
	return (struct span){ cursor->text.data + from, cursor->in_text - from };
}

/* A last line without an ending goes by the one before it. */
static bool line_ends_in_crlf(struct cursor *cursor)
{
	struct span text = cursor->text;

	if (cursor->view.size == text.size)
		return false;
	if (!cursor->is_in_last_line && cursor->line_end <= cursor->in_text) {
		const char *end =
			memchr(text.data + cursor->in_text, '\n', text.size - cursor->in_text);

		cursor->is_in_last_line = !end;
		end = end ?: memrchr(text.data, '\n', text.size);
		cursor->line_end = (size_t)(end - text.data);
	}
	return cursor->line_end && is_crlf(text, cursor->line_end - 1);
}

static void add_new(struct buf *out, struct span new, bool as_crlf)
{
	size_t from = 0;

	for (size_t at = 0; as_crlf && at < new.size; at++) {
		if (new.data[at] != '\n' || (at && new.data[at - 1] == '\r'))
			continue;
		buf_add(out, new.data + from, at - from);
		buf_putc(out, '\r');
		from = at;
	}
	buf_add(out, new.data + from, new.size - from);
}

static int replace_each(struct cursor *cursor, struct replacement *replacement, struct buf *out,
			struct error *err)
{
	struct span old = replacement->old, new = replacement->new, view = cursor->view, kept;
	size_t shared = holds_return(new) ? 0 : MIN(old.size, new.size), head = 0, tail = 0;

	/* What old and new share at either end is only context, and keeps its own line endings. */
	while (head < shared && old.data[head] == new.data[head])
		head++;
	while (head + tail < shared &&
	       old.data[old.size - 1 - tail] == new.data[new.size - 1 - tail])
		tail++;
	new = (struct span){ new.data + head, new.size - head - tail };

	size_t from = 0;
	for (const char *match; out->size <= EDIT_MAX && (match = find(view, from, old));) {
		kept = advance(cursor, (size_t)(match - view.data) + head);
		buf_add(out, kept.data, kept.size);
		add_new(out, new, line_ends_in_crlf(cursor));
		from = (size_t)(match - view.data) + old.size;
		advance(cursor, from - tail);
		replacement->count++;
	}
	buf_add(out, cursor->text.data + cursor->in_text, cursor->text.size - cursor->in_text);
	if (out->size > EDIT_MAX)
		return fail(err, ERR_LIMIT,
			    "the edit would make it larger than the limit of %d MiB",
			    EDIT_MAX >> 20);
	return 0;
}

int replace(struct span text, struct replacement *replacement, struct buf *out, struct error *err)
{
	struct span old = replacement->old, new = replacement->new, view = text;
	scoped(buf) struct buf room = { 0 };

	if (!old.size)
		return fail(err, ERR_INVALID, "old is empty; give the text to replace");
	if (old.size == new.size && memcmp(old.data, new.data, old.size) == 0)
		return fail(err, ERR_INVALID, "old and new are the same, so nothing would change");
	if (!holds_return(old) && holds_return(text))
		view = without(text, is_crlf, &room);

	const char *first = find(view, 0, old);
	if (!first)
		return explain_none(text, old, err);
	if (!replacement->all && find(view, (size_t)(first - view.data) + 1, old))
		return explain_several(view, old, err);
	replacement->line = line_of(view, first);
	return replace_each(&(struct cursor){ .text = text, .view = view }, replacement, out, err);
}
