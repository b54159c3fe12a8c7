#include "store/approvals.h"

#include "base/scoped.h"
#include "store/conditions.h"

static const struct column columns[] = {
	{ COLUMN(approval, id), "id", COLUMN_TEXT },
	{ COLUMN(approval, run_id), "runId", COLUMN_TEXT },
	{ COLUMN(approval, seq), "seq", COLUMN_INT },
	{ COLUMN(approval, kind), "kind", COLUMN_TEXT },
	{ COLUMN(approval, risk), "risk", COLUMN_TEXT, COLUMN_OPTIONAL },
	{ COLUMN(approval, status), "status", COLUMN_TEXT, COLUMN_CHANGES },
	{ COLUMN(approval, payload), "payload", COLUMN_JSON },
	{ COLUMN(approval, requested_by), "requestedBy", COLUMN_TEXT },
	{ COLUMN(approval, resolved_by), "resolvedBy", COLUMN_TEXT,
	  COLUMN_OPTIONAL | COLUMN_CHANGES },
	{ COLUMN(approval, scope), "scope", COLUMN_TEXT, COLUMN_OPTIONAL | COLUMN_CHANGES },
	{ COLUMN(approval, answer), "answer", COLUMN_TEXT, COLUMN_OPTIONAL | COLUMN_CHANGES },
	{ COLUMN(approval, created_at), "createdAt", COLUMN_TIME },
	{ COLUMN(approval, expires_at), "expiresAt", COLUMN_TIME, COLUMN_OPTIONAL },
	{ COLUMN(approval, resolved_at), "resolvedAt", COLUMN_TIME,
	  COLUMN_OPTIONAL | COLUMN_CHANGES },
	{ 0 },
};

const struct table approval_table = { "approvals", sizeof(struct approval), columns };

int approvals_get(struct store *store, struct arena *arena, const char *id, struct approval *out,
		  struct error *err)
{
	size_t count;
	void *rows;

	if (table_select(store, arena, &approval_table, "WHERE id = $1", VALUES(value_text(id)),
			 &rows, &count, err) < 0)
		return -1;
	if (!count)
		return fail(err, ERR_NOT_FOUND, "there is no approval %s", id);
	*out = *(struct approval *)rows;
	return 0;
}

int approvals_list(struct store *store, struct arena *arena, const struct approval_filter *filter,
		   struct approvals *out, struct error *err)
{
	const char *prefix = filter->id_prefix;
	const struct condition conditions[] = {
		{ filter->run_id, "run_id =", value_text(filter->run_id) },
		{ filter->status, "status =", value_text(filter->status) },
		{ prefix, "id >=", value_text(prefix) },
		{ prefix, "id <", value_text(prefix ? arena_printf(arena, "%s~", prefix) : NULL) },
		{ 0 },
	};
	const char *order = filter->newest_first ? "created_at DESC, seq DESC" : "created_at, seq";
	struct values params = { 0 };
	const char *clause = conditions_clause(arena, conditions, order, filter->limit, &params);
	void *rows;

	if (table_select(store, arena, &approval_table, clause, params, &rows, &out->count, err) <
	    0)
		return -1;
	out->items = rows;
	out->room = out->count;
	return 0;
}

int approvals_count(struct store *store, const char *run_id, int64_t *out, struct error *err)
{
	scoped(arena) struct arena arena = { 0 };
	struct values row;

	if (store_query(store, &arena, "SELECT count(*) FROM approvals WHERE run_id = $1",
			VALUES(value_text(run_id)), &row, err) < 0)
		return -1;
	*out = row.items->number;
	return 0;
}
