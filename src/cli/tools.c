#include "cli/commands.h"

const struct command tools_command = { .name = "tools", .summary = "" };

const struct command call_command = { .name = "call", .summary = "" };
