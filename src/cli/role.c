#include "cli/commands.h"

const struct command role_command = { .name = "role",
				      .summary = "",
				      .description = "",
				      .examples = (const struct example[]){ { 0 } } };
