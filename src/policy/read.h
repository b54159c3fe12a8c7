/* The parts of a policy file, from checked text to rules. */
#pragma once

#include "policy/node.h"
#include "policy/rule.h"

/* Checks the keys and types of one level. */
int form_check(struct policy *policy, enum form form, struct node node, struct error *err);

int read_match(struct policy *policy, struct node node, struct match *out, struct error *err);

/* Fails if, going by the tools that there are, no action could ever match. */
int vet_match(const struct policy *policy, struct node node, const struct match *match,
	      struct error *err);

/* Fails if it does not describe an action. */
int vet_example(struct policy *policy, struct node node, struct error *err);
