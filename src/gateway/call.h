/* One call, as its tool sees it. */
#pragma once

#include "control/record.h"
#include "gateway/tool.h"
#include "manifest/manifest.h"

struct call {
	struct arena arena;
	const struct manifest *manifest;
	struct record *record;
	struct id id;
	const struct tool *tool;
	struct json_object *arguments; /* they fit the schema, and are never changed */

	struct action action;
	bool masks_pii;
	bool may_not_read; /* a rule keeps its paths from file_read */

	/* For the shell: at first a copy of the arguments; or NULL. */
	struct json_object *operation;

	/* For people. */
	const char *summary; /* one line */
	const char *detail;  /* all that an approval covers; by default the arguments */
	const char *likes;   /* calls of the same kind; by default all of this tool */

	/* The reply. */
	struct buf text;
	struct json_object *data;
	const char *outcome; /* a few words for the timeline, or NULL */
	const char *code;    /* of a failure; NULL to go by the error's kind */
	const char *rule;    /* that refused it */
};

/* Fails with ERR_REFUSED, in the name of a rule. The sentence says what would work. */
#define call_refuse(call, by, err, ...) ((call)->rule = (by), fail(err, ERR_REFUSED, __VA_ARGS__))

/* A path argument as it now stands, in the form that replies have. */
const char *call_path(struct call *call, const char *key);

/* Gives an object every member of another. */
void json_adopt(struct json_object *object, struct json_object *other);

/* Text of `limit` bytes or more loses its end by whole words: half a secret is not masked. */
const char *call_clip(struct call *call, const char *text, size_t limit);

/* Sets the summary and the detail from the action's argv. */
void call_describe_argv(struct call *call, const char *verb, const char *cwd);

/*
 * Appends bytes as text. Unless they are UTF-8 without a NUL, it writes each bad byte as \xNN and
 * doubles each backslash, and returns true.
 */
bool call_add_bytes(struct buf *out, struct span bytes);

/* Keeps what an agent made, under its own label. */
int call_keep_file(struct call *call, const struct output *output, struct error *err);

/* Keeps evidence as an artifact, with the call's next event. Returns its label, or NULL. */
const char *call_keep(struct call *call, const char *name, struct output output, struct error *err);
