#include "cli/commands.h"

const struct command policy_command = { .name = "policy", .summary = "" };
