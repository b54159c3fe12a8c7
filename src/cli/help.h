/* Help on standard output, from the commands' own descriptions. */
#pragma once

#include "cli/command.h"

/* What durward is, in one line. */
extern const char help_tagline[];

/* The first things to try. Ends with an empty entry. */
extern const struct example help_examples[];

/* "durward show [OPTIONS] RUN" */
const char *help_usage(struct arena *arena, const struct command *command);

/* "--mode MODE" */
const char *help_flag_usage(struct arena *arena, const struct flag *flag);

/* A flag's help, with its choices. */
const char *help_flag_text(struct arena *arena, const struct flag *flag);

void help_print_overview(void);
void help_print_command(struct arena *arena, const struct command *command);
