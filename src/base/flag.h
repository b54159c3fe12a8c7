/* A command-line flag, described once for the parser, the help, the manual and the completions. */
#pragma once

struct flag {
	const char *name;    /* without the dashes */
	const char *value;   /* "DIR", "N", ...; NULL for a switch */
	const char *help;    /* one line, without a full stop */
	const char *choices; /* the values allowed, separated by spaces; NULL for any */
};
