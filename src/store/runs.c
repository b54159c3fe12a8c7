#include "store/runs.h"

#include <sys/param.h>

#include "base/scoped.h"
#include "store/conditions.h"

enum {
	SET_LATER = COLUMN_OPTIONAL | COLUMN_CHANGES,
	PAGE_RUNS = 128,

	/*
	 * A run's number is at least its time of creation times this, so that the primary key also
	 * serves as an index of time.
	 */
	NUMBERS_PER_MS = 1000,
};

static const struct column columns[] = {
	{ COLUMN(run, number), NULL, COLUMN_INT },
	{ COLUMN(run, id), "id", COLUMN_TEXT },
	{ COLUMN(run, kind), "kind", COLUMN_TEXT },
	{ COLUMN(run, status), "status", COLUMN_TEXT, COLUMN_CHANGES },
	{ COLUMN(run, outcome), "outcome", COLUMN_TEXT, SET_LATER },
	{ COLUMN(run, exit_code), "exitCode", COLUMN_INT, SET_LATER },
	{ COLUMN(run, signal), "signal", COLUMN_INT, SET_LATER },
	{ COLUMN(run, error), "error", COLUMN_TEXT, SET_LATER },
	{ COLUMN(run, command), "command", COLUMN_JSON, COLUMN_OPTIONAL },
	{ COLUMN(run, workspace), "workspace", COLUMN_TEXT },
	{ COLUMN(run, mode), "mode", COLUMN_TEXT },
	{ COLUMN(run, org), "org", COLUMN_TEXT, COLUMN_OPTIONAL },
	{ COLUMN(run, role), "role", COLUMN_TEXT, COLUMN_OPTIONAL },
	{ COLUMN(run, conversation_id), "conversationId", COLUMN_TEXT, COLUMN_OPTIONAL },
	{ COLUMN(run, task_id), "taskId", COLUMN_TEXT, COLUMN_OPTIONAL },
	{ COLUMN(run, runtime), "runtime", COLUMN_TEXT },
	{ COLUMN(run, model), "model", COLUMN_TEXT, COLUMN_OPTIONAL },
	{ COLUMN(run, runner_hash), "runnerHash", COLUMN_TEXT },
	{ COLUMN(run, policy_hash), "policyHash", COLUMN_TEXT },
	{ COLUMN(run, manifest_hash), "manifestHash", COLUMN_TEXT },
	{ COLUMN(run, pending_approvals), "pendingApprovals", COLUMN_INT, COLUMN_CHANGES },
	{ COLUMN(run, pending_inputs), "pendingInputs", COLUMN_INT, COLUMN_CHANGES },
	{ COLUMN(run, request), "request", COLUMN_TEXT, SET_LATER },
	{ COLUMN(run, created_at), "createdAt", COLUMN_TIME },
	{ COLUMN(run, started_at), "startedAt", COLUMN_TIME, SET_LATER },
	{ COLUMN(run, finished_at), "finishedAt", COLUMN_TIME, SET_LATER },
	{ COLUMN(run, updated_at), "updatedAt", COLUMN_TIME, COLUMN_CHANGES },
	{ COLUMN(run, head_seq), "headSeq", COLUMN_INT, COLUMN_CHANGES },
	{ COLUMN(run, head_hash), "headHash", COLUMN_TEXT, COLUMN_CHANGES },
	{ 0 },
};

const struct table run_table = { "runs", sizeof(struct run), columns };

static int select_runs(struct store *store, struct arena *arena, const char *clause,
		       struct values params, struct runs *out, struct error *err)
{
	void *rows;

	if (table_select(store, arena, &run_table, clause, params, &rows, &out->count, err) < 0)
		return -1;
	out->items = rows;
	out->room = out->count;
	return 0;
}

int runs_list(struct store *store, struct arena *arena, const struct run_filter *filter,
	      struct runs *out, struct error *err)
{
	const char *prefix = filter->id_prefix;
	const struct condition conditions[] = {
		{ filter->status, "status =", value_text(filter->status) },
		{ filter->workspace, "workspace =", value_text(filter->workspace) },
		{ prefix, "id >=", value_text(prefix) },
		{ prefix, "id <", value_text(prefix ? arena_printf(arena, "%s~", prefix) : NULL) },
		{ filter->since, "created_at >=", value_int(filter->since) },
		{ filter->since, "number >=", value_int(filter->since * NUMBERS_PER_MS) },
		{ filter->before, "number <", value_int(filter->before) },
		{ 0 },
	};
	struct values params = { 0 };
	const char *clause =
		conditions_clause(arena, conditions, "number DESC", filter->limit, &params);

	return select_runs(store, arena, clause, params, out, err);
}

int runs_walk(struct store *store, struct run_filter filter, struct page_visitor visitor,
	      struct error *err)
{
	for (int64_t left = filter.limit ? filter.limit : INT64_MAX; left; left -= filter.limit) {
		scoped(arena) struct arena arena = { 0 };
		struct runs page;

		filter.limit = MIN(left, PAGE_RUNS);
		if (runs_list(store, &arena, &filter, &page, err) < 0 ||
		    (page.count && visitor.visit(visitor.context, &arena, &page, err) < 0))
			return -1;
		if (page.count < (size_t)filter.limit)
			break;
		filter.before = page.items[page.count - 1].number;
	}
	return 0;
}

int runs_get(struct store *store, struct arena *arena, const char *id, struct run *out,
	     struct error *err)
{
	struct runs found;

	if (select_runs(store, arena, "WHERE id = $1", VALUES(value_text(id)), &found, err) < 0)
		return -1;
	if (!found.count)
		return fail(err, ERR_NOT_FOUND, "%s has been removed from the record", id);
	*out = found.items[0];
	return 0;
}

int runs_insert(struct store *store, struct run *run, struct error *err)
{
	scoped(arena) struct arena arena = { 0 };
	struct values last;

	if (store_query(store, &arena, "SELECT max(number) FROM runs", NO_VALUES, &last, err) < 0)
		return -1;
	if (last.items[0].number == INT64_MAX)
		return fail_damaged(store, "a run has the highest number that there is", err);
	run->number = MAX(last.items[0].number + 1, run->created_at * NUMBERS_PER_MS);
	return table_insert(store, &run_table, run, err);
}

int runs_update(struct store *store, const struct run *before, const struct run *run,
		struct error *err)
{
	int changed = table_update(store, &run_table, run,
				   "WHERE number = $1 AND status = $2 AND head_seq = $3",
				   VALUES(value_int(before->number), value_text(before->status),
					  value_int(before->head_seq)),
				   err);

	if (changed == 0)
		return fail(err, ERR_CONFLICT, "another process changed %s first", run->id);
	return changed < 0 ? -1 : 0;
}

int runs_delete(struct store *store, const char *id, struct error *err)
{
	/* The row goes first: while it is there, the database refuses to delete its events. */
	static const char *const steps[] = {
		"DELETE FROM runs WHERE id = $1",
		"DELETE FROM events WHERE run_id = $1",
		"DELETE FROM artifacts WHERE run_id = $1",
		"DELETE FROM approvals WHERE run_id = $1",
	};

	array_each(step, steps)
		if (store_change(store, *step, VALUES(value_text(id)), err) < 0)
			return -1;
	return 0;
}

int runs_find_missing(struct store *store, struct arena *arena, const char **out, struct error *err)
{
	struct values found;

	if (store_query(
		    store, arena,
		    "SELECT run_id FROM events WHERE run_id NOT IN (SELECT id FROM runs) UNION ALL"
		    " SELECT run_id FROM artifacts WHERE run_id NOT IN (SELECT id FROM runs) UNION ALL"
		    " SELECT run_id FROM approvals WHERE run_id NOT IN (SELECT id FROM runs) LIMIT 1",
		    NO_VALUES, &found, err) < 0)
		return -1;
	*out = found.count ? found.items[0].bytes.data : NULL;
	return 0;
}
