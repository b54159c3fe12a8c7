/* Whether a rule is about an action. */
#pragma once

#include "policy/rule.h"

/*
 * MAYBE is for what holds in part, or cannot be told. A rule that tightens acts on it and a rule
 * that allows does not; `unless` turns YES and NO round and leaves it, so both stay on the safe
 * side.
 */
enum truth {
	NO,
	MAYBE,
	YES,
};

static inline enum truth truth_of(bool holds)
{
	return holds ? YES : NO;
}

static inline enum truth truth_and(enum truth a, enum truth b)
{
	return a < b ? a : b;
}

static inline enum truth truth_or(enum truth a, enum truth b)
{
	return a > b ? a : b;
}

/* Of two parts of one thing. */
static inline enum truth truth_of_parts(enum truth a, enum truth b)
{
	return a == b ? a : MAYBE;
}

/* All that a match asks, except the path. */
enum truth match_anywhere(const struct match *match, const struct action *action);

/* For one of the action's paths, or for NULL if it has none. */
enum truth match_any(struct arena *arena, const struct matches *matches,
		     const struct action *action, const char *path);

/* Whether its `match` holds and its `unless` does not. */
enum truth match_rule(struct arena *arena, const struct policy_rule *rule,
		      const struct action *action);

/* Whether a rule acts on that. */
bool match_suffices(const struct policy_rule *rule, enum truth truth);

/* An empty list admits every name. */
bool match_name(const struct strings *globs, const char *name);
