#include "store/artifacts.h"

static const struct column columns[] = {
	{ COLUMN(artifact, id), "id", COLUMN_TEXT },
	{ COLUMN(artifact, run_id), "runId", COLUMN_TEXT },
	{ COLUMN(artifact, seq), "seq", COLUMN_INT },
	{ COLUMN(artifact, kind), "kind", COLUMN_TEXT },
	{ COLUMN(artifact, label), "label", COLUMN_TEXT },
	{ COLUMN(artifact, hash), "hash", COLUMN_TEXT },
	{ COLUMN(artifact, size), "size", COLUMN_INT },
	{ COLUMN(artifact, redaction), "redaction", COLUMN_TEXT },
	{ COLUMN(artifact, metadata), "metadata", COLUMN_JSON },
	{ COLUMN(artifact, created_at), "createdAt", COLUMN_TIME },
	{ 0 },
};

const struct table artifact_table = { "artifacts", sizeof(struct artifact), columns };

int artifacts_list(struct store *store, struct arena *arena, const char *run_id,
		   struct artifacts *out, struct error *err)
{
	void *rows;

	if (table_select(store, arena, &artifact_table, "WHERE run_id = $1 ORDER BY seq",
			 VALUES(value_text(run_id)), &rows, &out->count, err) < 0)
		return -1;
	out->items = rows;
	out->room = out->count;
	return 0;
}
