#include "cli/commands.h"

const struct command *const commands[] = {
	&help_command,
	NULL,
};
