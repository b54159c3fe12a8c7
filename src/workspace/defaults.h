/*
 * The safe defaults inside a workspace: secrets are hidden, and whatever makes the host run code
 * unasked cannot be changed. Planning only reads the workspace; lease_take() makes the plan true.
 */
#pragma once

#include "cage/plan.h"
#include "workspace/custody.h"

#define DEFAULTS_GIT_CONFIG CAGE_DIR "/git-rules/config"

/* Paths are absolute and resolved. */
struct defaults_request {
	const char *workspace;
	const char *home, *state, *data;
	const char *copies_dir;	     /* on the host; lease_take() fills it */
	struct strings writable;     /* the directories that are */
	struct strings readable;     /* the other directories granted */
	struct strings opened;	     /* named by --read or --write: shown, though secret */
	struct strings unlocked;     /* named by --write: writable, though a trigger */
	struct strings hide;	     /* globs */
	struct strings still_secret; /* hidden from a run that is going on, whatever git now says */
	bool unguarded;		     /* apply nothing but `hide` */
};

struct defaults {
	struct custody custody;
	struct strings placeholders; /* missing files that must exist to be guarded */
	struct notices notices;
};

/* The plan has its mounts already. */
int defaults_plan(struct arena *arena, const struct defaults_request *request, struct plan *plan,
		  struct defaults *out, struct error *err);
