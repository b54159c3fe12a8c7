#include "cli/commands.h"

const struct command mcp_command = { .name = "mcp",
				     .summary = "",
				     .description = "",
				     .examples = (const struct example[]){ { 0 } } };
