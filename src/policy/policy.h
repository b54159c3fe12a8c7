/* Rules, and their evaluation. Nothing here reads a file or a clock. docs/policy.md is the format.
 */
#pragma once

#include "codec/digest.h"
#include "codec/yaml.h"
#include "policy/action.h"

/* The rule id of a ruling that no rule made. */
#define RULE_CEILING "risk-ceiling"

struct policy;

/* The built-in rules. It lives as long as the arena, until release_policy(). */
struct policy *policy_new(struct arena *arena);

/* Adds the policy at a JSON pointer of a document. A rule replaces a built-in one of its id. */
int policy_add(struct policy *policy, const struct document *document, const char *pointer,
	       struct error *err);

/* Of every rule in force, whatever the layout of its file. */
struct digest policy_digest(const struct policy *policy);

/* The rules that are not built in, for the manifest; NULL if there are none. Owned by the caller.
 */
struct json_object *policy_describe(const struct policy *policy);

void release_policy(struct policy **policy);

/* A rule that matched, but is only watching. */
struct observation {
	const char *rule;
	enum decision would; /* DECISION_OBSERVE for a rule that asks no more */
};

struct ruling {
	enum decision decision;
	const char *rule;   /* its id, or RULE_CEILING */
	const char *reason; /* a sentence without a full stop */
	bool masks_pii;
	struct {
		LIST_OF(struct observation);
	} observations;
};

/* Where no rule decides, an action above the ceiling needs an expert's approval. */
struct ruling policy_judge(struct arena *arena, const struct policy *policy,
			   const struct action *action, enum risk ceiling);

/*
 * For an action that reads whole trees: absolute globs, for glob_covers(), of the paths for which a
 * rule would block or hold it, were it to name them.
 */
struct strings policy_fences(struct arena *arena, const struct policy *policy,
			     const struct action *action);
