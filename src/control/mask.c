#include "control/mask.h"

#include <json-c/linkhash.h>
#include <string.h>
#include <sys/param.h>

#include "base/scoped.h"
#include "base/text.h"
#include "control/pii.h"
#include "control/shapes.h"

#define MASK "[masked]"

enum {
	LITERAL_LEAST = 4,
	LINE_MOST = 4096, /* of a line that a gap cuts, how much is given up */
};

/* A literal, and how it reads within the quotes of a shell or of JSON. */
static void add_spellings(struct arena *arena, struct strings *literals, const char *literal)
{
	static const struct {
		const char *special, *before, *after;
	} quotings[] = { { "'", "'\\", "'" }, { "'\\", "\\", "" }, { "\"\\", "\\", "" } };

	list_add(arena, literals, literal);
	array_each(quoting, quotings) {
		scoped(buf) struct buf quoted = { 0 };

		if (!strpbrk(literal, quoting->special))
			continue;
		for (const char *at = literal; *at; at++)
			if (strchr(quoting->special, *at))
				buf_printf(&quoted, "%s%c%s", quoting->before, *at, quoting->after);
			else
				buf_putc(&quoted, *at);
		list_add(arena, literals, buf_keep(arena, &quoted));
	}
}

struct strings mask_literals(struct arena *arena, const struct strings *secrets)
{
	struct strings literals = { 0 };

	/* By line, since a terminal changes the line endings and a gap may take some lines away. */
	list_each(secret, secrets) {
		struct strings lines = strings_split(arena, *secret, '\n');

		list_each(line, &lines)
			for (size_t at = 0, size = strlen(*line); at + LITERAL_LEAST <= size;
			     at += LINE_MOST)
				add_spellings(
					arena, &literals,
					arena_copy(arena, *line + at, MIN(size - at, LINE_MOST)));
	}
	return literals;
}

/*
 * Each byte of text has a byte of marks, with a bit for each alphabet that hides it. So secrets may
 * overlap, no stretch is walked twice, and the last mark says what the next piece may continue.
 */
static void mark(void *context, struct sighting sighting)
{
	struct masker *masker = context;
	unsigned char *marks = (unsigned char *)masker->marks.data;
	unsigned char bit = (unsigned char)(1 << sighting.alphabet);
	size_t at = sighting.start;

	for (; at < sighting.start + sighting.size; at++)
		marks[at] |= 1 << ALPHABET_NONE;
	for (; at < masker->text.size && !(marks[at] & bit) &&
	       alphabet_has(sighting.alphabet, masker->text.data + at);
	     at++)
		marks[at] |= bit;
	if (at > sighting.start)
		marks[at - 1] |= bit;
}

static void mark_literals(struct masker *masker, size_t to)
{
	const char *text = masker->text.data;

	list_each(literal, &masker->masking->literals) {
		size_t size = strlen(*literal), end = MIN(masker->text.size, to + size - 1);
		const char *found;

		for (size_t at = masker->done;
		     (found = memmem(text + at, end - at, *literal, size)); at++) {
			at = (size_t)(found - text);
			mark(masker, (struct sighting){ at, size });
		}
	}
}

static void scan(const struct masking *masking, struct span text, size_t from, size_t to,
		 void (*report)(void *context, struct sighting sighting), void *context)
{
	shapes_scan(text, from, to, report, context);
	if (masking->pii)
		pii_scan(text, from, to, report, context);
}

/* Where the stretch that starts here, hidden or not, ends. */
static size_t stretch_end(const char *marks, size_t at, size_t to)
{
	static const char unmarked[64];
	bool hidden = marks[at];

	while (!hidden && at + sizeof(unmarked) <= to &&
	       memcmp(marks + at, unmarked, sizeof(unmarked)) == 0)
		at += sizeof(unmarked);
	while (at < to && (bool)marks[at] == hidden)
		at++;
	return at;
}

static void let_out(struct masker *masker, size_t to, struct buf *out)
{
	const char *marks = masker->marks.data;

	mark_literals(masker, to);
	scan(masker->masking, buf_span(&masker->text), masker->done, to, mark, masker);
	for (size_t at = masker->done, end; at < to; at = end) {
		bool hidden = marks[at];

		end = stretch_end(marks, at, to);
		if (!hidden) {
			buf_add(out, masker->text.data + at, end - at);
		} else if (!masker->hiding) {
			buf_puts(out, MASK);
			masker->count++;
		}
		masker->hiding = hidden;
	}
	masker->done = MIN(to, SHAPE_BEHIND);
	buf_drop(&masker->text, to - masker->done);
	buf_drop(&masker->marks, to - masker->done);
}

void masker_add(struct masker *masker, struct span piece, struct buf *out)
{
	/* One more than a shape can see, so that a secret has begun by the time it is found. */
	const size_t held_back = SHAPE_AHEAD + 1;
	size_t before = masker->text.size;

	buf_add(&masker->text, piece.data, piece.size);
	memset(buf_reserve(&masker->marks, piece.size), 0, piece.size);
	buf_commit(&masker->marks, piece.size);
	for (enum alphabet alphabet = 0; before && alphabet < ALPHABET_COUNT; alphabet++)
		if (masker->marks.data[before - 1] & 1 << alphabet)
			mark(masker, (struct sighting){ before, 0, alphabet });
	if (masker->text.size >= 2 * held_back)
		let_out(masker, masker->text.size - held_back, out);
}

void masker_finish(struct masker *masker, struct buf *out)
{
	if (masker->text.size)
		let_out(masker, masker->text.size, out);
}

void release_masker(struct masker *masker)
{
	release_buf(&masker->text);
	release_buf(&masker->marks);
}

static struct span skip_line(struct span text, size_t from)
{
	size_t most = MIN(text.size, from + LINE_MOST);

	while (from < most && text.data[from++] != '\n')
		continue;
	return from ? (struct span){ text.data + from, text.size - from } : text;
}

size_t mask_widen_gap(struct span *before, struct span *after)
{
	size_t had = before->size + after->size;

	for (size_t least = before->size - MIN(before->size, LINE_MOST);
	     before->size > least && before->data[before->size - 1] != '\n';)
		before->size--;

	/* The line that was cut may be the one that opened a key. */
	*after = skip_line(*after, 0);
	size_t key_end = shape_key_remainder(*after);
	if (key_end)
		*after = skip_line(*after, key_end);
	return had - before->size - after->size;
}

static void notice(void *seen, struct sighting sighting)
{
	(void)sighting;
	*(bool *)seen = true;
}

static bool holds_secret(const struct masking *masking, struct span text)
{
	bool seen = false;

	list_each(literal, &masking->literals)
		seen |= strstr(text.data, *literal) != NULL;
	scan(masking, text, 0, text.size, notice, &seen);
	return seen;
}

/* Returns text itself if there is nothing to mask. */
static const char *mask_shapes(struct arena *arena, const struct masking *masking, const char *text)
{
	if (!holds_secret(masking, span_of(text)))
		return text;

	scoped(masker) struct masker masker = { masking };
	scoped(buf) struct buf out = { 0 };

	masker_add(&masker, span_of(text), &out);
	masker_finish(&masker, &out);
	return buf_keep(arena, &out);
}

const char *mask_text(struct arena *arena, const struct masking *masking, const char *text)
{
	const char *masked = mask_shapes(arena, masking, text);

	return masked == text ? arena_strdup(arena, text) : masked;
}

/* The name in "--name=value" or "--name", if the name says secret; otherwise an empty span. */
static struct span secret_flag(const char *word)
{
	if (!text_starts(word, "--"))
		return (struct span){ word, 0 };

	struct span name = { word, strcspn(word, "= ") };
	if (word[name.size] == ' ' || !shape_names_secret(name))
		name.size = 0;
	return name;
}

/* The end of a shell's word, from a place in it that is inside the given quotes, or none. */
static const char *word_end(const char *at, char quote)
{
	for (; *at && *at != '\n' && (quote || *at != ' '); at++) {
		if (*at == '\\' && quote != '\'' && at[1])
			at++;
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
	}
	return at;
}

const char *mask_flags(struct arena *arena, const char *line)
{
	scoped(buf) struct buf out = { 0 };
	const char *copied = line;

	for (const char *at = line, *flag; (flag = strchr(at, '-'));) {
		bool quoted = flag > line && flag[-1] == '\'';

		for (at = flag; alphabet_has(ALPHABET_TOKEN, at);)
			at++;
		if (flag[1] != '-' || !(quoted ? *at == '=' : *at == ' ' && at[1] != '-') ||
		    !shape_names_secret((struct span){ flag, (size_t)(at - flag) }))
			continue;
		const char *value = at + 1;
		if ((at = word_end(value, quoted ? '\'' : 0)) == value)
			continue;
		buf_add(&out, copied, (size_t)(value - copied));
		buf_puts(&out, quoted ? MASK "'" : MASK);
		copied = at;
	}
	return copied == line ? line : arena_printf(arena, "%s%s", out.data, copied);
}

static struct json_object *mask_between_nuls(struct arena *arena, const struct masking *masking,
					     struct span text)
{
	scoped(buf) struct buf out = { 0 };

	for (const char *at = text.data; at <= text.data + text.size; at += strlen(at) + 1) {
		buf_puts(&out, mask_flags(arena, mask_shapes(arena, masking, at)));
		buf_putc(&out, '\0');
	}
	return json_span((struct span){ out.data, out.size - 1 });
}

static struct json_object *mask_value(struct arena *arena, const struct masking *masking,
				      struct json_object *value, bool named_secret);

static struct json_object *mask_array(struct arena *arena, const struct masking *masking,
				      struct json_object *array)
{
	struct json_object *copy = json_new_array();
	bool after_flag = false;

	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct json_object *item = json_object_array_get_idx(array, i);
		const char *word = json_object_is_type(item, json_type_string)
					   ? json_object_get_string(item)
					   : "";
		struct span flag = secret_flag(word);

		/* As one word of a command line, the value runs to the end whatever it holds. */
		if (flag.size && word[flag.size]) {
			word = arena_printf(arena, "%.*s=" MASK, (int)flag.size, word);
			json_push(copy, json_text(mask_text(arena, masking, word)));
		} else {
			json_push(copy,
				  mask_value(arena, masking, item, after_flag && *word != '-'));
		}
		after_flag = flag.size && !word[flag.size];
	}
	return copy;
}

static struct json_object *mask_value(struct arena *arena, const struct masking *masking,
				      struct json_object *value, bool named_secret)
{
	if (!named_secret && json_as_span(value).size && !json_as_text(value))
		return mask_between_nuls(arena, masking, json_as_span(value));
	/* A card's number may come as a number. */
	if (json_object_is_type(value, json_type_string) ||
	    (masking->pii && !named_secret && json_object_is_type(value, json_type_int))) {
		const char *text = json_object_get_string(value);
		const char *masked =
			named_secret ? MASK : mask_flags(arena, mask_shapes(arena, masking, text));

		return masked == text ? json_object_get(value) : json_text(masked);
	}
	if (json_object_is_type(value, json_type_array))
		return mask_array(arena, masking, value);
	if (!json_object_is_type(value, json_type_object))
		return json_object_get(value);

	struct json_object *copy = json_new_object();
	json_object_object_foreach(value, key, member) {
		const char *name = mask_shapes(arena, masking, key);
		scoped(json) struct json_object *mended =
			utf8_valid(span_of(name)) ? NULL : json_text(name);

		json_set(copy, mended ? json_object_get_string(mended) : name,
			 mask_value(arena, masking, member, shape_names_secret(span_of(key))));
	}
	return copy;
}

struct json_object *mask_json(const struct masking *masking, struct json_object *value)
{
	scoped(arena) struct arena arena = { 0 };

	return mask_value(&arena, masking, value, false);
}
