#include "shell/search/ignore.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "shell/lines.h"

enum {
	STEPS_MAX = 1 << 20 /* for one path, by the worst case of each rule that is tried */
};

struct rule {
	struct wildcard wildcard;
	bool is_negated;
};

struct ignore {
	struct ignore *above;
	atomic_size_t holders;
	size_t dir_size;
	size_t total_bytes, total_rules; /* with those above */
	struct arena arena;
	LIST_OF(struct rule);
};

/* Without the spaces at its end, unless they are escaped. */
static struct span trim(struct span line)
{
	size_t kept = 0;

	for (size_t at = 0; at < line.size && line.data[at]; at++) {
		if (line.data[at] == '\\' && at + 1 < line.size && line.data[at + 1])
			kept = ++at + 1;
		else if (line.data[at] != ' ')
			kept = at + 1;
	}
	return (struct span){ line.data, kept };
}

static void add_rule(struct ignore *file, struct span line)
{
	if (!line.size || *line.data == '#')
		return;
	struct rule rule = { .is_negated = *line.data == '!' };

	if (wildcard_parse(&file->arena, span_from(line, rule.is_negated), &rule.wildcard)) {
		list_add(&file->arena, file, rule);
		file->total_rules++;
	}
}

bool ignore_add(struct ignore **rules, struct span text, size_t dir_size)
{
	struct ignore *file = must_have(malloc(sizeof(*file)));

	*file = (struct ignore){
		.holders = 1,
		.dir_size = dir_size,
		.total_bytes = text.size + (*rules ? (*rules)->total_bytes : 0),
		.total_rules = *rules ? (*rules)->total_rules : 0,
	};
	for (text = without_bom(text); text.size && file->total_rules <= IGNORE_RULES_MAX;)
		add_rule(file, trim(line_take(&text)));
	if (file->total_bytes > IGNORE_BYTES_MAX || file->total_rules > IGNORE_RULES_MAX) {
		release_ignore(&file);
		return false;
	}
	file->above = *rules;
	*rules = file;
	return true;
}

enum ruling ignore_judge(const struct ignore *rules, const char *path, const struct leaf *leaf)
{
	for (size_t steps = 0; rules; rules = rules->above) {
		const char *below = path + rules->dir_size;

		for (size_t i = rules->count; i--;) {
			const struct wildcard *wildcard = &rules->items[i].wildcard;

			if (!wildcard_may_match(wildcard, below, leaf))
				continue;
			steps += strlen(wildcard->glob) *
				 strlen(wildcard->is_anchored ? below : leaf->name);
			if (steps > STEPS_MAX)
				return RULING_TOO_COSTLY;
			if (wildcard_matches(wildcard, below, leaf))
				return rules->items[i].is_negated ? RULING_KEEP : RULING_IGNORE;
		}
	}
	return RULING_KEEP;
}

struct ignore *ignore_share(struct ignore *rules)
{
	if (rules)
		rules->holders++;
	return rules;
}

void release_ignore(struct ignore **rules)
{
	for (struct ignore *file = *rules, *above; file && --file->holders == 0; file = above) {
		above = file->above;
		release_arena(&file->arena);
		free(file);
	}
	*rules = NULL;
}
