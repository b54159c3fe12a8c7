#pragma once

#include "policy/rule.h"

/* What policy_judge() would rule if no rule were in observe mode. */
struct ruling judge_as_enforced(struct arena *arena, const struct policy *policy,
				const struct action *action, enum risk ceiling);
