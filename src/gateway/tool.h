/* A tool, as the registry describes it, and the catalogue of those that one run may call. */
#pragma once

#include "policy/action.h"

struct call;

enum tool_trait {
	TOOL_READS_ONLY = 1 << 0,
	TOOL_DESTROYS = 1 << 1,	  /* it may overwrite or remove what is there */
	TOOL_IDEMPOTENT = 1 << 2, /* calling it twice does what once does */
};

struct tool {
	const char *name, *title;
	const char *description;
	const char *schema; /* of its arguments */
	enum risk risk;
	unsigned contexts;
	unsigned traits;
};

struct offer {
	const struct tool *tool;
	const char *description; /* the tool's, with what this run adds to it */
	struct json_object *schema;
};

struct withheld {
	const char *tool, *reason;
};

/* Frozen before the first call. */
struct catalogue {
	struct {
		LIST_OF(struct offer);
	} offers;
	struct {
		LIST_OF(struct withheld);
	} withheld;
};
