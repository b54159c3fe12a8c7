/*
 * Replaces secrets with "[masked]": those that have a known shape, and given values.
 * Time is linear in the text, and the result does not depend on how the text is divided.
 */
#pragma once

#include "codec/json.h"

/* The values to look for, from those given: each line by itself, unless it is too short to tell. */
struct strings mask_literals(struct arena *arena, const struct strings *secrets);

/* What is masked, besides whatever has a secret's shape. */
struct masking {
	struct strings literals;
	bool pii; /* also what identifies a person: see control/pii.h */
};

/* For text that arrives in pieces. Set masking, and leave the rest zero. */
struct masker {
	const struct masking *masking;
	int64_t count; /* stretches replaced so far */
	struct buf text, marks;
	size_t done; /* how much of text has gone out, and stays only as context */
	bool hiding;
};

/* Appends to out what is certain by now. The rest follows with later pieces, or at the end. */
void masker_add(struct masker *masker, struct span piece, struct buf *out);
void masker_finish(struct masker *masker, struct buf *out);
void release_masker(struct masker *masker);

/*
 * Where bytes are missing between two pieces of a text, a secret may have lost what gives it away.
 * This shortens both pieces until none can have, and returns how many bytes that took.
 */
size_t mask_widen_gap(struct span *before, struct span *after);

const char *mask_text(struct arena *arena, const struct masking *masking, const char *text);

/*
 * For text that may be a command line: hides the word after a flag such as --password, however
 * ordinary it looks. Returns line itself if there is none.
 */
const char *mask_flags(struct arena *arena, const char *line);

/* A masked copy. Names count too: {"API_KEY": "x"} and ["--password", "x"] lose their x. */
struct json_object *mask_json(const struct masking *masking, struct json_object *value);
