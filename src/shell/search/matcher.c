#include "shell/search/matcher.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "shell/lines.h"

enum {
	STEPS_MAX = 1000000, /* from one place in a line, besides two for each of its bytes */
	STACK_MAX = 8 << 20,
	/* PCRE2 counts steps anew at each place, so a long line is given to it in slices. */
	SLICE = 1024,
	LINE_MS_MAX = 2000,
};

static pcre2_code *compile(const char *text, uint32_t options, struct error *err)
{
	pcre2_compile_context *context = must_have(pcre2_compile_context_create(NULL));
	PCRE2_UCHAR message[256];
	PCRE2_SIZE offset;
	int fault;

	pcre2_set_newline(context, PCRE2_NEWLINE_LF);
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, options, &fault,
					 &offset, context);
	pcre2_compile_context_free(context);
	if (code) {
		pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
	} else {
		pcre2_get_error_message(fault, message, sizeof(message));
		error_set(err, ERR_INVALID, "the pattern is not a valid regex: %s, at offset %zu",
			  message, offset);
	}
	return code;
}

static const char *regex_quote(struct arena *arena, const char *text)
{
	char *quoted = arena_alloc(arena, 2 * strlen(text) + 1);

	for (char *end = quoted; *text; *end++ = *text++)
		if (ispunct((unsigned char)*text))
			*end++ = '\\';
	return quoted;
}

int pattern_compile(const char *text, bool is_regex, bool ignores_case, struct pattern *out,
		    struct error *err)
{
	uint32_t options = PCRE2_NEVER_BACKSLASH_C | PCRE2_USE_OFFSET_LIMIT |
			   (ignores_case ? PCRE2_CASELESS : 0);
	const char *regex = is_regex ? text : regex_quote(&out->arena, text);

	if (!is_regex && strchr(text, '\n'))
		return fail(err, ERR_INVALID,
			    "a match never spans lines: search for one line of the pattern");
	if (!(out->code = compile(regex, options | PCRE2_UTF | PCRE2_UCP, err)))
		return -1;
	if (is_regex && !text[ascii_end(span_of(text), 0)])
		out->ascii_code = compile(regex, options, &(struct error){ 0 });
	struct strings needles = needles_of(&out->arena, regex, &ignores_case);

	list_each(needle, &needles)
		out->needles[out->needle_count++] = finder_of(*needle, ignores_case);
	return 0;
}

void release_pattern(struct pattern *pattern)
{
	pcre2_code_free(pattern->code);
	pcre2_code_free(pattern->ascii_code);
	release_arena(&pattern->arena);
}

static void prepare(struct matcher *matcher)
{
	matcher->data = must_have(pcre2_match_data_create(1, NULL));
	matcher->limits = must_have(pcre2_match_context_create(NULL));
	pcre2_set_heap_limit(matcher->limits, STACK_MAX / 1024);
}

void release_matcher(struct matcher *matcher)
{
	pcre2_match_data_free(matcher->data);
	pcre2_match_context_free(matcher->limits);
	pcre2_jit_stack_free(matcher->stack);
	release_buf(&matcher->mended);
}

/* Where the nearest needle is, or the text's size. */
static size_t next_needle(struct matcher *matcher, struct span text, size_t from)
{
	size_t nearest = text.size;

	for (size_t i = 0; i < matcher->pattern->needle_count; i++) {
		size_t *at = &matcher->needle_at[i];

		if (!from || *at < from)
			*at = finder_next(&matcher->pattern->needles[i], text, from);
		nearest = MIN(nearest, *at);
	}
	return nearest;
}

/* The line as UTF-8 of the same size: a malformed byte becomes a character that `.` matches. */
static struct span mend(struct matcher *matcher, struct span line)
{
	unsigned code;

	buf_cut(&matcher->mended, 0);
	for (size_t at = 0, size; (at = ascii_end(line, at)) < line.size; at += size ?: 1) {
		if ((size = utf8_next(span_from(line, at), &code)))
			continue;
		if (!matcher->mended.size)
			buf_add(&matcher->mended, line.data, line.size);
		matcher->mended.data[at] = '\x1a';
	}
	return matcher->mended.size ? buf_span(&matcher->mended) : line;
}

static int match_slice(struct matcher *matcher, const pcre2_code *code, struct span line,
		       size_t start, uint32_t options)
{
	int found = pcre2_match(code, (PCRE2_SPTR)line.data, line.size, start,
				options | PCRE2_NO_UTF_CHECK, matcher->data, matcher->limits);

	if (found != PCRE2_ERROR_JIT_STACKLIMIT || matcher->stack)
		return found;
	matcher->stack = must_have(pcre2_jit_stack_create(STACK_MAX, STACK_MAX, NULL));
	pcre2_jit_stack_assign(matcher->limits, NULL, matcher->stack);
	return match_slice(matcher, code, line, start, options);
}

/* The thread's own time, so that a busy or paused machine changes no result. */
static int64_t thread_ms(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return timespec_ns(used) / 1000000;
}

static enum match match_line(struct matcher *matcher, struct span line, uint32_t options)
{
	const pcre2_code *code = matcher->pattern->code;
	int64_t deadline = 0;

	if (ascii_end(line, 0) == line.size)
		code = matcher->pattern->ascii_code ?: code;
	else
		line = mend(matcher, line);
	pcre2_set_match_limit(matcher->limits, (uint32_t)(STEPS_MAX + 2 * line.size));
	for (size_t start = 0, end;; start = end) {
		for (end = MIN(start + SLICE, line.size);
		     end < line.size && (line.data[end] & 0xc0) == 0x80;)
			end++;
		pcre2_set_offset_limit(matcher->limits, end);
		int found = match_slice(matcher, code, line, start, options);

		if (found != PCRE2_ERROR_NOMATCH)
			return found < 0 ? MATCH_GAVE_UP : MATCH_FOUND;
		if (matcher->is_stopped(matcher->context))
			return MATCH_GAVE_UP;
		if (end == line.size)
			return MATCH_NONE;
		int64_t now = thread_ms();

		deadline = deadline ?: now + LINE_MS_MAX;
		if (now > deadline)
			return MATCH_GAVE_UP;
	}
}

enum match matcher_next(struct matcher *matcher, const struct haystack *haystack, size_t from,
			struct hit *out)
{
	struct span text = haystack->text;

	if (!matcher->data)
		prepare(matcher);
	for (struct span rest; from < text.size; from = text.size - rest.size) {
		if (matcher->pattern->needle_count) {
			size_t needle = next_needle(matcher, text, from);

			if (needle == text.size)
				break;
			from += line_start(span_from(text, from), needle - from);
		}
		rest = span_from(text, from);
		struct span line = line_take(&rest);
		enum match match =
			match_line(matcher, line,
				   (!from && haystack->lacks_start ? PCRE2_NOTBOL : 0) |
					   (!rest.size && haystack->lacks_end ? PCRE2_NOTEOL : 0));

		if (match != MATCH_NONE) {
			out->line = from;
			out->match = match == MATCH_FOUND
					     ? *pcre2_get_ovector_pointer(matcher->data)
					     : 0;
			return match;
		}
	}
	return MATCH_NONE;
}
