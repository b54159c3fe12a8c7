#include "cli/commands.h"

const struct command approvals_command = { .name = "approvals",
					   .summary = "",
					   .description = "",
					   .examples = (const struct example[]){ { 0 } } };

const struct command approve_command = { .name = "approve",
					 .summary = "",
					 .description = "",
					 .examples = (const struct example[]){ { 0 } } };

const struct command reject_command = { .name = "reject",
					.summary = "",
					.description = "",
					.examples = (const struct example[]){ { 0 } } };

const struct command answer_command = { .name = "answer",
					.summary = "",
					.description = "",
					.examples = (const struct example[]){ { 0 } } };
