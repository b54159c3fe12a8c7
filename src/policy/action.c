#include "policy/action.h"

#include <string.h>

static const char *const risks[] = {
	[RISK_LOW] = "low",
	[RISK_MEDIUM] = "medium",
	[RISK_HIGH] = "high",
	[RISK_DESTRUCTIVE] = "destructive",
};

const char *risk_name(enum risk risk)
{
	return risks[risk];
}

bool risk_find(const char *name, enum risk *out)
{
	for (enum risk risk = 0; risk < ARRAY_SIZE(risks); risk++) {
		if (strcmp(risks[risk], name) == 0) {
			*out = risk;
			return true;
		}
	}
	return false;
}
