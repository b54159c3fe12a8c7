/* Where durward keeps things. Paths are absolute and hold no symlink; they need not exist yet. */
#pragma once

#include "base/arena.h"

struct places {
	const char *state; /* the record: $DURWARD_HOME, or $XDG_STATE_HOME/durward */
	const char *data;  /* the cages' homes: $XDG_DATA_HOME/durward */
	const char *home;  /* the user's own */
};

int places_find(struct arena *arena, struct places *out, struct error *err);

/* The name of the user in /etc/passwd, or "uid:N". The environment has no say in it. */
const char *places_user(struct arena *arena);
