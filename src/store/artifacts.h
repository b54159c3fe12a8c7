/* The table of artifacts: what a run left as evidence. Their bytes are blobs. */
#pragma once

#include "store/table.h"

struct artifact {
	const char *id, *run_id;
	int64_t seq; /* of the event that announced it */
	const char *kind, *label;
	const char *hash; /* of the stored bytes */
	int64_t size;
	const char *redaction, *metadata;
	int64_t created_at;
};

struct artifacts {
	LIST_OF(struct artifact);
};

extern const struct table artifact_table;

/* Oldest first. */
int artifacts_list(struct store *store, struct arena *arena, const char *run_id,
		   struct artifacts *out, struct error *err);
