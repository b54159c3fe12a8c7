#include "shell/search/needles.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/scoped.h"
#include "base/text.h"
#include "shell/search/wildcard.h"

enum {
	LONG_ENOUGH = 5, /* past this, it is better to have fewer */
	LONGEST = 64,
};

struct parser {
	struct arena *arena;
	const char *at;
	bool ignores_case, is_lost;
};

/* What one atom matches: a character, or something that holds one of the needles, or neither. */
struct atom {
	struct span character;
	struct strings needles;
};

static struct strings parse_choice(struct parser *parser);

static bool skip(struct parser *parser, const char *text)
{
	bool is_there = text_starts(parser->at, text);

	parser->at += is_there ? strlen(text) : 0;
	return is_there;
}

static struct atom give_up(struct parser *parser)
{
	parser->is_lost = true;
	parser->at += strlen(parser->at);
	return (struct atom){ 0 };
}

static struct atom parse_group(struct parser *parser)
{
	bool only_looks = skip(parser, "?=") || skip(parser, "?!") || skip(parser, "?<=") ||
			  skip(parser, "?<!");

	if (!only_looks && !skip(parser, "?:") && strchr("?*", *parser->at))
		return give_up(parser);
	struct strings needles = parse_choice(parser);

	if (!skip(parser, ")"))
		return give_up(parser);
	return only_looks ? (struct atom){ 0 } : (struct atom){ .needles = needles };
}

static struct atom parse_set(struct parser *parser)
{
	const char *end = bracket_end(parser->at, "^");

	/* With these, a set may end elsewhere. */
	for (const char *at = parser->at; end && at < end; at++)
		if ((*at == '\\' && strchr("QEc", at[1])) || (*at == ':' && strchr("<>", at[1])))
			end = NULL;
	if (!end)
		return give_up(parser);
	parser->at = end + 1;
	return (struct atom){ 0 };
}

static struct atom parse_atom(struct parser *parser)
{
	unsigned code = 0;

	if (skip(parser, "("))
		return parse_group(parser);
	if (*parser->at == '[')
		return parse_set(parser);
	if (skip(parser, ".") || skip(parser, "^") || skip(parser, "$"))
		return (struct atom){ 0 };
	if (skip(parser, "\\") && isalnum((unsigned char)*parser->at))
		return strchr("AbBdDhHnrsStwWzZ", *parser->at++) ? (struct atom){ 0 }
								 : give_up(parser);
	struct span character = { parser->at, strnlen(parser->at, 4) };

	if (!(character.size = utf8_next(character, &code)))
		return give_up(parser);
	parser->at += character.size;
	return parser->ignores_case && code > 0x7f ? (struct atom){ 0 }
						   : (struct atom){ .character = character };
}

/* Passes over whatever some release of PCRE2 takes for quantifiers, and returns it. */
static struct span parse_quantifiers(struct parser *parser)
{
	const char *start = parser->at;

	for (;;) {
		parser->at += strspn(parser->at, "?*+");
		size_t digits = *parser->at == '{' ? strspn(parser->at + 1, "0123456789, \t") : 0;

		if (!digits || parser->at[1 + digits] != '}')
			return (struct span){ start, (size_t)(parser->at - start) };
		parser->at += digits + 2;
	}
}

static size_t worth(const struct strings *needles)
{
	size_t shortest = LONGEST;

	list_each(needle, needles) {
		/* Nearly every line has a space, or any one letter. */
		if (!(*needle)[1] && (**needle == ' ' || islower((unsigned char)**needle)))
			return 0;
		shortest = MIN(shortest, strlen(*needle));
	}
	if (!needles->count || needles->count > NEEDLES_MAX)
		return 0;
	return (MIN(shortest, LONG_ENOUGH) * NEEDLES_MAX - needles->count) * LONGEST + shortest;
}

static void consider(struct strings *best, struct strings needles)
{
	if (worth(&needles) > worth(best))
		*best = needles;
}

static void end_run(struct parser *parser, struct buf *run, struct strings *best)
{
	struct strings needles = { 0 };

	buf_cut(run, LONGEST);
	if (run->size)
		list_add(parser->arena, &needles, buf_keep(parser->arena, run));
	consider(best, needles);
	buf_cut(run, 0);
}

static struct strings parse_sequence(struct parser *parser)
{
	scoped(buf) struct buf run = { 0 };
	struct strings best = { 0 };

	while (!strchr("|)", *parser->at)) {
		struct atom atom = parse_atom(parser);
		struct span quantifiers = parse_quantifiers(parser);

		if (!quantifiers.size || (quantifiers.size == 1 && *quantifiers.data == '+')) {
			buf_add(&run, atom.character.data, atom.character.size);
			consider(&best, atom.needles);
		}
		if (quantifiers.size || !atom.character.size)
			end_run(parser, &run, &best);
	}
	end_run(parser, &run, &best);
	return best;
}

static struct strings parse_choice(struct parser *parser)
{
	struct strings all = { 0 };
	bool is_complete = true;

	do {
		struct strings some = parse_sequence(parser);

		is_complete = is_complete && some.count;
		list_each(needle, &some)
			list_add(parser->arena, &all, *needle);
	} while (skip(parser, "|"));
	strings_sort(&all);
	return is_complete ? all : (struct strings){ 0 };
}

struct strings needles_of(struct arena *arena, const char *regex, bool *ignores_case)
{
	struct parser parser = { arena, regex };

	parser.ignores_case = *ignores_case = skip(&parser, "(?i)") || *ignores_case;
	struct strings needles = parse_choice(&parser);

	return !parser.is_lost && worth(&needles) ? needles : (struct strings){ 0 };
}
