/* Forgetting old runs. A run goes whole or not at all, and only once it is over. */
#pragma once

#include "store/store.h"

/* A run goes only if neither rule keeps it. */
struct retention {
	int64_t age_ms; /* keep those that finished less than this long ago */
	int64_t count;	/* keep this many of the newest finished runs */
	bool dry_run;
};

struct harvest {
	struct strings run_ids; /* newest first */
	int64_t freed_bytes;
};

/* Works in short transactions, so runs may start and finish meanwhile. */
int gc_collect(struct store *store, struct arena *arena, struct retention retention,
	       struct harvest *out, struct error *err);
