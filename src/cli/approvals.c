#include "cli/commands.h"

const struct command approvals_command = { .name = "approvals", .summary = "" };

const struct command approve_command = { .name = "approve", .summary = "" };

const struct command reject_command = { .name = "reject", .summary = "" };

const struct command answer_command = { .name = "answer", .summary = "" };
