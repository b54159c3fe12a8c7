/*
 * A command of the durward program. Its description is the one source of its parsing, its help,
 * its part of the manual and its completions.
 */
#pragma once

#include <stdbool.h>

#include "base/flag.h"
#include "base/list.h"

struct example {
	const char *line;
	const char *effect;
};

struct given_flag {
	const struct flag *flag;
	const char *value; /* "" for a switch */
};

struct args {
	struct {
		LIST_OF(struct given_flag);
	} flags; /* in the order given */
	struct strings operands;
};

struct command {
	const char *name;
	const char *operands; /* as in the usage line: "RUN", "[RUN]", "-- COMMAND..." */
	const char *summary;  /* one line, without a full stop */
	const char *description;
	size_t least_operands, most_operands;
	bool takes_command_line;	/* its first operand ends the flags */
	const struct flag *options;	/* a table shared with other commands, or NULL */
	const struct flag *flags;	/* its own; each table ends with an empty entry */
	const struct example *examples; /* ends with an empty entry */

	/* Returns the exit status, or -1 to have the error printed and exit with EXIT_REFUSED. */
	int (*act)(struct arena *arena, const struct args *args, struct error *err);
};

/* Every command, in the order of the help. Ends with NULL. */
extern const struct command *const commands[];

struct flags {
	LIST_OF(const struct flag *);
};

/* All that a command accepts, --help included. */
struct flags command_flags(struct arena *arena, const struct command *command);

int command_find(struct arena *arena, const char *name, const struct command **out,
		 struct error *err);

/* The flag that a word such as "--mode" or "--mode=read-only" names. */
int command_find_flag(struct arena *arena, const struct command *command, const char *word,
		      const struct flag **out, struct error *err);

/* words ends with NULL. With --help among them, the operands are not counted. */
int command_parse(struct arena *arena, const struct command *command, char *const *words,
		  struct args *out, struct error *err);

/* The last value given for a flag, "" for a switch, or NULL if it was not given. */
const char *args_value(const struct args *args, const char *name);
