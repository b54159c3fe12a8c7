/* Each command is defined in the file that carries it out. */
#pragma once

#include "cli/command.h"

extern const struct command help_command;
