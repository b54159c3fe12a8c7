/* Each command is defined in the file that carries it out. */
#pragma once

#include "cli/command.h"

extern const struct command run_command;
extern const struct command why_command;
extern const struct command runs_command;
extern const struct command show_command;
extern const struct command events_command;
extern const struct command artifacts_command;
extern const struct command cancel_command;
extern const struct command pause_command;
extern const struct command resume_command;
extern const struct command verify_command;
extern const struct command gc_command;
extern const struct command doctor_command;
extern const struct command help_command;
