#include "cli/commands.h"

const struct command mcp_command = { .name = "mcp", .summary = "" };
