#include "scratch.h"

#include "control/gc.h"
#include "control/history.h"
#include "control/ledger.h"
#include "control/record.h"
#include "control/verify.h"

#define SECRET "swordfish"
#define UNGUARD "DROP TRIGGER events_no_update; DROP TRIGGER events_no_delete;"

static const char *id; /* of the run that was opened last */

static struct record *open_run(void)
{
	struct strings command = strings_split(&arena, "echo " SECRET, ' ');
	struct strings secrets = strings_split(&arena, SECRET, ' ');
	scoped(json) struct json_object *manifest = json_new_object();
	struct run_intent intent = { id_new("run"),	  "run",
				     "/project",	  "read-only",
				     .command = &command, .secrets = &secrets,
				     .manifest = manifest };
	struct record *record = NULL;

	json_set(manifest, "command", json_texts(&command));
	struct store *own;
	assert_ok(store_open(state_dir, true, &own, &err));
	assert_ok(record_open(own, &intent, &record, &err));
	if (!store)
		assert_ok(store_open(state_dir, false, &store, &err));
	id = arena_strdup(&arena, intent.id.text);
	return record;
}

static int note(struct record *record, const char *type)
{
	scoped(json) struct json_object *payload = json_new_object();

	json_set_text(payload, "message", "saw " SECRET);
	return record_note(record, type, payload, &err);
}

static int finish(struct record *record, enum outcome outcome, int exit_code)
{
	struct output output = { "stdout", span_of("said " SECRET "\n") };
	struct run_end end = { outcome, exit_code, .error = "lost " SECRET, .outputs = &output,
			       .output_count = 1 };

	return record_finish(record, &end, &err);
}

/* Seven events, of which the fifth announces an artifact. */
static const char *record_whole_run(enum outcome outcome, int exit_code)
{
	scoped(record) struct record *record = open_run();

	assert_int_equal(record_start(record, NULL, (struct readiness){ 0 }, &err), 1);
	assert_ok(note(record, "workspace.noted"));
	assert_ok(finish(record, outcome, exit_code));
	return id;
}

static struct run current(void)
{
	struct run run;

	assert_ok(history_get(store, &arena, id, &run, &err));
	return run;
}

/* "" if the record verifies. */
static const char *first_flaw(void)
{
	struct verdict verdict = { 0 };

	assert_ok(verify_all(store, &arena, &verdict, &err));
	return verdict.flaws.count ? verdict.flaws.items->text : "";
}

/* A row for each status, and in the same order a column for each that it may move to. */
static const struct {
	const char *moves, *name;
} legal[] = {
	{ "...............", "unknown" },
	{ "..xx.........xx", "created" },
	{ "...x.........xx", "queued" },
	{ "....x.xxx....xx", "preparing" },
	{ ".....xxxxxxxxxx", "running" },
	{ "....x.xxx..x.xx", "tool_executing" },
	{ "....xx.xx..x.xx", "waiting_expert_approval" },
	{ "....xxx.x..x.xx", "waiting_client_approval" },
	{ "....xxxx...x.xx", "waiting_client_input" },
	{ "....x.....x.xxx", "validating" },
	{ "....x.......xxx", "reviewing" },
	{ "....xxxxx...xxx", "paused" },
	{ "...............", "completed" },
	{ "...............", "failed" },
	{ "...............", "cancelled" },
};

TEST(the_legal_moves_are_these_and_no_others)
{
	assert_int_equal(ARRAY_SIZE(legal), STATUS_COUNT);
	for (enum status from = 0; from < STATUS_COUNT; from++) {
		char moves[STATUS_COUNT + 1] = "";

		for (enum status to = 0; to < STATUS_COUNT; to++)
			moves[to] = status_may_move(from, to) ? 'x' : '.';
		assert_string_equal(moves, legal[from].moves);
		assert_int_equal(status_find(legal[from].name), from);
		assert_int_equal(status_is_final(from), from >= STATUS_COMPLETED);
	}
}

static int move(enum status to)
{
	scoped(json) struct json_object *payload = json_new_object();
	scoped(ledger) struct ledger ledger = { 0 };

	assert_ok(ledger_open(store, id, &ledger, &err));
	if (ledger_move(&ledger, origin_user(&arena), "run.moved", to, payload, &err) < 0)
		return -1;
	return ledger_commit(&ledger, &err);
}

TEST(random_moves_commit_with_their_event_or_not_at_all)
{
	uint64_t seed = 1;

	for (int round = 0; round < 40; round++) {
		scoped(record) struct record *alive __attribute__((unused)) = open_run();
		enum status status = STATUS_PREPARING;
		int64_t events = 1;

		for (int step = 0; step < 25; step++) {
			enum status to = (enum status)random_below(&seed, STATUS_COUNT);

			if (legal[status].moves[to] == 'x') {
				assert_ok(move(to));
				status = to;
				events++;
			} else {
				assert_refused(move(to), ERR_CONFLICT, legal[status].name);
			}
			assert_string_equal(current().status, legal[status].name);
			assert_int_equal(current().head_seq, events);
		}
	}
	assert_string_equal(first_flaw(), "");
}

TEST(of_two_who_saw_the_same_row_only_the_first_changes_it)
{
	scoped(record) struct record *alive __attribute__((unused)) = open_run();
	struct run seen = current();
	scoped(transaction) struct transaction transaction = { 0 };

	assert_ok(move(STATUS_RUNNING));
	struct run fresh = current();

	assert_ok(store_begin(store, ACCESS_WRITE, &transaction, &err));
	assert_refused(runs_update(store, &seen, &seen, &err), ERR_CONFLICT, "first");
	assert_ok(runs_update(store, &fresh, &fresh, &err));
}

TEST(only_exit_0_completes_a_run)
{
	record_whole_run(OUTCOME_EXITED, 0);
	assert_string_equal(current().status, "completed");
	record_whole_run(OUTCOME_EXITED, 3);
	assert_string_equal(current().status, "failed");
	record_whole_run(OUTCOME_ABORTED, 0);
	assert_string_equal(current().status, "failed");
	record_whole_run(OUTCOME_CANCELLED, 143);
	assert_string_equal(current().status, "cancelled");
}

TEST(a_note_cannot_change_a_run_or_follow_its_end)
{
	scoped(record) struct record *record = open_run();

	assert_refused(note(record, "run.completed"), ERR_INVALID, "cannot change the run");
	assert_ok(finish(record, OUTCOME_SETUP_FAILED, 125));
	int64_t events = current().head_seq;

	assert_refused(note(record, "workspace.noted"), ERR_CONFLICT, "already failed");
	assert_int_equal(current().head_seq, events);
}

TEST(a_run_reads_as_failed_once_its_supervisor_lets_go)
{
	struct record *record = open_run();

	assert_string_equal(current().status, "preparing");
	release_record(&record);
	assert_string_equal(current().outcome, "supervisor_lost");
	assert_string_equal(outside_sql("SELECT status || head_seq FROM runs"), "failed2");
	assert_string_equal(first_flaw(), "");
}

TEST(a_secret_reaches_no_byte_of_the_database)
{
	struct span log;

	record_whole_run(OUTCOME_EXITED, 1);
	assert_ok(file_read(&arena, AT_FDCWD, in_state("durward.db-wal"), 1 << 24, &log, &err));
	assert_null(memmem(log.data, log.size, SECRET, strlen(SECRET)));
	assert_non_null(memmem(log.data, log.size, "said [masked]", strlen("said [masked]")));
}

/* Changes each column in turn, and puts it back. */
static void assert_every_column_is_covered(const char *table, const char *row)
{
	struct strings columns = strings_split(
		&arena,
		outside_sql(arena_printf(&arena,
					 "SELECT group_concat(name) FROM pragma_table_info('%s')"
					 " WHERE name != 'number'",
					 table)),
		',');

	assert_true(columns.count > 1);
	list_each(column, &columns) {
		const char *was = outside_sql(arena_printf(
			&arena, "SELECT quote(%s) FROM %s WHERE %s", *column, table, row));
		const char *set = arena_printf(&arena, "UPDATE %s SET %s =", table, *column);

		outside_sql(arena_printf(&arena, "%s 77 WHERE %s", set, row));
		assert_string_equal(*first_flaw() ? "noticed" : *column, "noticed");
		outside_sql(arena_printf(&arena, "%s %s WHERE %s", set, was, row));
		assert_string_equal(first_flaw(), "");
	}
}

TEST(a_change_to_any_stored_field_is_noticed)
{
	record_whole_run(OUTCOME_EXITED, 0);
	outside_sql(UNGUARD);
	for (int row = 1; row <= 7; row++)
		assert_every_column_is_covered("events", arena_printf(&arena, "rowid = %d", row));
	assert_every_column_is_covered("runs", "true");
	assert_every_column_is_covered("artifacts", "true");
	assert_every_column_is_covered("blobs", "rowid = 1");
	assert_every_column_is_covered("blobs", "rowid = 2");
}

TEST(a_missing_event_is_named_wherever_it_stood)
{
	record_whole_run(OUTCOME_EXITED, 0);
	outside_sql(UNGUARD "CREATE TABLE saved AS SELECT * FROM events");
	for (int seq = 1; seq <= 7; seq++) {
		outside_sql(arena_printf(&arena, "DELETE FROM events WHERE seq = %d", seq));
		assert_string_equal(first_flaw(), arena_printf(&arena, "event %d is missing", seq));
		outside_sql(arena_printf(
			&arena, "INSERT INTO events SELECT * FROM saved WHERE seq = %d", seq));
	}
}

static int rewrite(void *context __attribute__((unused)), struct arena *scratch,
		   const struct event *event, struct error *error __attribute__((unused)))
{
	struct event changed = *event;

	changed.payload = "{}";
	outside_sql(arena_printf(
		scratch, UNGUARD "UPDATE events SET payload = '{}', hash = '%s' WHERE seq = 4",
		event_digest(&changed).hex));
	return 0;
}

TEST(an_event_that_was_hashed_anew_breaks_the_link_to_the_next)
{
	record_whole_run(OUTCOME_EXITED, 0);
	assert_ok(events_walk(store, id, 3, 4, (struct event_visitor){ rewrite }, &err));
	assert_says(first_flaw(), "event 5 (artifact.created) does not follow");
}

static const char *harvest(struct retention retention)
{
	struct harvest harvest = { 0 };
	scoped(buf) struct buf ids = { 0 };

	assert_ok(gc_collect(store, &arena, retention, &harvest, &err));
	list_each(removed, &harvest.run_ids)
		buf_puts(&ids, *removed);
	return buf_keep(&arena, &ids);
}

TEST(gc_takes_a_finished_run_only_if_neither_rule_keeps_it)
{
	const char *old = record_whole_run(OUTCOME_EXITED, 0);
	const char *new = record_whole_run(OUTCOME_EXITED, 0);
	scoped(record) struct record *alive __attribute__((unused)) = open_run();

	outside_sql("UPDATE runs SET finished_at = finished_at - 60000");
	assert_string_equal(harvest((struct retention){ .age_ms = 600000 }), "");
	assert_string_equal(harvest((struct retention){ .count = 2 }), "");
	assert_string_equal(harvest((struct retention){ .count = 1, .dry_run = true }), old);
	assert_string_equal(harvest((struct retention){ 30000, 1 }), old);
	assert_string_equal(harvest((struct retention){ 0 }), new);
	assert_string_equal(outside_sql("SELECT group_concat(run_id) FROM events"), id);
	assert_string_equal(first_flaw(), "");
}

TEST(a_prefix_names_a_run_only_if_it_is_unique)
{
	struct run run;

	record_whole_run(OUTCOME_EXITED, 0);
	assert_ok(history_find(store, &arena, "run_", &run, &err));
	record_whole_run(OUTCOME_EXITED, 0);
	assert_refused(history_find(store, &arena, "run_", &run, &err), ERR_INVALID, "both");
	assert_refused(history_find(store, &arena, "%", &run, &err), ERR_NOT_FOUND, "no run");
	assert_ok(history_find(store, &arena, arena_copy(&arena, id + 4, 10), &run, &err));
	assert_string_equal(run.id, id);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(the_legal_moves_are_these_and_no_others),
		SCRATCH_TEST(random_moves_commit_with_their_event_or_not_at_all),
		SCRATCH_TEST(of_two_who_saw_the_same_row_only_the_first_changes_it),
		SCRATCH_TEST(only_exit_0_completes_a_run),
		SCRATCH_TEST(a_note_cannot_change_a_run_or_follow_its_end),
		SCRATCH_TEST(a_run_reads_as_failed_once_its_supervisor_lets_go),
		SCRATCH_TEST(a_secret_reaches_no_byte_of_the_database),
		SCRATCH_TEST(a_change_to_any_stored_field_is_noticed),
		SCRATCH_TEST(a_missing_event_is_named_wherever_it_stood),
		SCRATCH_TEST(an_event_that_was_hashed_anew_breaks_the_link_to_the_next),
		SCRATCH_TEST(gc_takes_a_finished_run_only_if_neither_rule_keeps_it),
		SCRATCH_TEST(a_prefix_names_a_run_only_if_it_is_unique),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
