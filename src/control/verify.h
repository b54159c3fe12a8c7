/* Checks that the record is as it was written. Nothing here writes. */
#pragma once

#include "store/store.h"

struct flaw {
	const char *run_id;
	const char *text; /* names the first bad item */
};

struct verdict {
	int64_t runs, events, artifacts; /* how many were checked */
	struct {
		LIST_OF(struct flaw);
	} flaws; /* at most one for a run */
};

/* Both add to the verdict. They fail if the check cannot be made, as in a damaged database. */
int verify_run(struct store *store, struct arena *arena, const char *id, struct verdict *verdict,
	       struct error *err);
int verify_all(struct store *store, struct arena *arena, struct verdict *verdict,
	       struct error *err);
