#include "cli/commands.h"

const struct command policy_command = { .name = "policy",
					.summary = "",
					.description = "",
					.examples = (const struct example[]){ { 0 } } };
