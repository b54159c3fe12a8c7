#include "shell/search/wildcard.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "base/buf.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/scoped.h"
#include "base/text.h"

enum {
	CHOICES_MAX = 256
};

static uint64_t bit_of(char byte)
{
	/* Lower-case letters keep clear of digits and the dot. */
	return UINT64_C(1) << (byte >= 'a' ? byte - 'a' : byte & 63);
}

struct leaf leaf_of(const char *name, bool is_dir)
{
	struct leaf leaf = { name, 0, is_dir };

	for (; *name; name++)
		leaf.bytes |= bit_of(*name);
	return leaf;
}

/* It may leave bytes out, but never adds one: exclusions depend on that. */
static uint64_t bytes_needed(const char *glob)
{
	const char *name = path_name(glob), *open = strchr(name, '['), *close = strrchr(name, ']');
	uint64_t bytes = 0;

	for (const char *at = name; *at; at++)
		if (!strchr("*?\\", *at) && !(open && close && open <= at && at <= close))
			bytes |= bit_of(*at);
	return bytes;
}

static struct wildcard wildcard_of(struct arena *arena, const char *glob, bool is_anchored)
{
	struct wildcard wildcard = { glob, bytes_needed(glob), .is_anchored = is_anchored };
	scoped(arena) struct arena scratch = { 0 };
	struct strings names = strings_split(&scratch, glob, '/');

	for (size_t i = names.count; i-- && !wildcard.clue;)
		if (!glob_has_wildcard(names.items[i]))
			wildcard.clue = arena_strdup(arena, names.items[i]);
	return wildcard;
}

const char *bracket_end(const char *open, const char *nots)
{
	const char *first = open + 1 + (open[1] && strchr(nots, open[1]));

	for (const char *at = first; *at; at++) {
		if (*at == ']' && at > first)
			return at;
		if (*at == '\\' && at[1]) {
			at++;
		} else if (text_starts(at, "[:")) {
			const char *end = at + 2 + strspn(at + 2, "^abcdefghijklmnopqrstuvwxyz");

			at = text_starts(end, ":]") ? end + 1 : at;
		}
	}
	return NULL;
}

/* Adds the component that starts at *at as glob_match() needs it, and moves to its end. */
static bool add_component(struct buf *glob, const char **at)
{
	const char *start = *at, *close = start;
	size_t stars = strspn(start, "*");

	if (stars > 2 && strchr("/", start[stars]))
		*at += stars - 2;
	for (; **at && (*at < close || (**at != '/' && !text_starts(*at, "\\/"))); ++*at) {
		if (**at == '[' && *at >= close && !(close = bracket_end(*at, "!^")))
			return false;
		if (**at == '\\' && (*at)[1])
			buf_putc(glob, *(*at)++);
		/* A slash in a set matches nothing, and must not pass for a separator. */
		buf_add(glob, **at == '/' ? "\1" : *at, 1);
	}
	return *at > start;
}

bool wildcard_parse(struct arena *arena, struct span text, struct wildcard *out)
{
	scoped(buf) struct buf typed = { 0 }, glob = { 0 };

	if (!text.size || text.size >= PATH_MAX)
		return false;
	bool is_for_dirs = text.data[text.size - 1] == '/';

	buf_add(&typed, text.data, text.size - is_for_dirs);
	bool is_anchored = strchr(typed.data, '/') != NULL;

	for (const char *at = typed.data + (*typed.data == '/');; at += 1 + (*at == '\\')) {
		if (!add_component(&glob, &at))
			return false;
		if (!*at)
			break;
		buf_putc(&glob, '/');
	}
	/* At the end, it means what is inside a directory and not the directory. */
	if (is_anchored && strcmp(path_name(glob.data), "**") == 0)
		buf_puts(&glob, "/*");
	*out = wildcard_of(arena, buf_keep(arena, &glob), is_anchored);
	out->is_for_dirs = is_for_dirs;
	return true;
}

struct wildcard wildcard_covering(struct arena *arena, const char *glob)
{
	while (strchr(glob, '/') && strcmp(path_name(glob), "**") == 0)
		glob = path_parent(arena, glob);
	return wildcard_of(arena, glob, true);
}

/* The next of those characters that is neither escaped nor in a set or in braces; else the end. */
static const char *next_bare(const char *at, const char *wanted)
{
	for (size_t depth = 0; *at && (depth || !strchr(wanted, *at)); at++) {
		if (*at == '\\' && at[1])
			at++;
		else if (*at == '[')
			at = bracket_end(at, "!^") ?: at;
		else if (*at == '{')
			depth++;
		else if (*at == '}' && depth)
			depth--;
	}
	return at;
}

/* The first brace that opens a choice, or NULL. As in a shell, others stand for themselves. */
static const char *first_choice(const char *glob)
{
	for (const char *open = glob; *(open = next_bare(open, "{")); open++) {
		const char *comma = next_bare(open + 1, ",}");

		if (*comma == ',' && *next_bare(comma, "}"))
			return open;
	}
	return NULL;
}

static void expand(struct arena *arena, const char *glob, struct strings *out)
{
	const char *open = first_choice(glob);

	if (!open) {
		list_add(arena, out, glob);
		return;
	}
	const char *close = next_bare(open + 1, "}");
	for (const char *at = open, *end; at < close && out->count <= CHOICES_MAX; at = end) {
		end = next_bare(++at, ",}");
		expand(arena,
		       arena_printf(arena, "%.*s%.*s%s", (int)(open - glob), glob, (int)(end - at),
				    at, close + 1),
		       out);
	}
}

int wildcards_parse(struct arena *arena, const char *glob, struct wildcards *out, struct error *err)
{
	struct strings choices = { 0 };
	struct wildcard wildcard;

	expand(arena, glob, &choices);
	if (choices.count > CHOICES_MAX)
		return fail(err, ERR_LIMIT, "the glob's braces give more than %d choices",
			    CHOICES_MAX);
	list_each(choice, &choices) {
		const char *text = *choice + text_starts(*choice, "./");

		if (text_starts(text, "../"))
			return fail(err, ERR_INVALID,
				    "a glob looks only below `path`: put the "
				    "directory of %s there",
				    glob);
		if (!wildcard_parse(arena, span_of(text), &wildcard))
			return fail(err, ERR_INVALID,
				    "the glob has an empty name or a [ without its ]: %s", glob);
		list_add(arena, out, wildcard);
	}
	return 0;
}

bool wildcard_matches(const struct wildcard *wildcard, const char *path, const struct leaf *leaf)
{
	if (!wildcard_may_match(wildcard, path, leaf))
		return false;
	return wildcard->is_anchored ? glob_match(wildcard->glob, path)
				     : fnmatch(wildcard->glob, leaf->name, 0) == 0;
}

bool wildcards_match(const struct wildcards *any, const char *path, const struct leaf *leaf)
{
	list_each(wildcard, any)
		if (wildcard_matches(wildcard, path, leaf))
			return true;
	return false;
}

bool wildcards_may_match_below(const struct wildcards *any, const char *dir)
{
	list_each(wildcard, any)
		if (!wildcard->is_anchored || glob_may_match_below(wildcard->glob, dir))
			return true;
	return false;
}
