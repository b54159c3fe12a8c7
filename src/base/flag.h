/* A command-line flag, described once for the parser, the help, the manual and the completions. */
#pragma once

enum flag_trait {
	FLAG_REPEATS = 1 << 0,	    /* each use adds to a list */
	FLAG_NOT_IN_ROLES = 1 << 1, /* only the person who starts a run may choose it */
};

struct flag {
	const char *name;    /* without the dashes */
	const char *value;   /* "DIR", "N", ...; NULL for a switch */
	const char *help;    /* one line, without a full stop */
	const char *choices; /* the values allowed, separated by spaces; NULL for any */
	unsigned traits;
};
