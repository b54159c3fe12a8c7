#include "cli/commands.h"

const struct command *const commands[] = {
	&run_command,	 &why_command,
	&runs_command,	 &show_command,
	&events_command, &artifacts_command,
	&cancel_command, &pause_command,
	&resume_command, &verify_command,
	&gc_command,	 &doctor_command,
	&help_command,	 NULL,
};
