#include "cli/commands.h"

const struct command tools_command = { .name = "tools",
				       .summary = "",
				       .description = "",
				       .examples = (const struct example[]){ { 0 } } };

const struct command call_command = { .name = "call",
				      .summary = "",
				      .description = "",
				      .examples = (const struct example[]){ { 0 } } };
