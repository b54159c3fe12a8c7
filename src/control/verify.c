#include "control/verify.h"

#include <inttypes.h>
#include <string.h>

#include "base/scoped.h"
#include "control/approvals.h"
#include "store/artifacts.h"
#include "store/blobs.h"

/* A run, built again from its events. */
struct replay {
	struct store *store;
	struct arena arena;
	struct run run;
	struct artifacts artifacts; /* as stored */
	size_t artifacts_seen;
	int64_t approvals_seen;
	int64_t answers_due; /* rows that are resolved, less the events that say so */
};

static int check_link(const struct run *run, const struct event *event, struct error *err)
{
	if (event->seq != run->head_seq + 1)
		return fail(err, ERR_DAMAGED, "event %" PRId64 " is missing", run->head_seq + 1);
	if (strcmp(event_digest(event).hex, event->hash) != 0)
		return fail(err, ERR_DAMAGED, "event %" PRId64 " (%s) does not match its hash",
			    event->seq, event->type);
	if (strcmp(event->prev_hash, run->head_hash) != 0)
		return fail(err, ERR_DAMAGED,
			    "event %" PRId64 " (%s) does not follow from the event before it",
			    event->seq, event->type);
	return 0;
}

static int check_artifact(struct replay *replay, const struct event *event, struct error *err)
{
	const struct artifact *artifact = &replay->artifacts.items[replay->artifacts_seen];

	if (replay->artifacts_seen++ == replay->artifacts.count || artifact->seq > event->seq)
		return fail(err, ERR_DAMAGED, "the artifact of event %" PRId64 " is missing",
			    event->seq);
	scoped(json) struct json_object *stored = table_json(&artifact_table, artifact);
	if (strcmp(json_encode(stored).data, event->payload) != 0)
		return fail(err, ERR_DAMAGED,
			    "artifact %s is not as event %" PRId64 " describes it", artifact->id,
			    event->seq);
	if (blob_read(replay->store, artifact->hash, (struct blob_reader){ 0 }, err) < 0)
		return fail_context(err, "artifact %s (%s)", artifact->id, artifact->label);
	return 0;
}

static struct approval as_requested(struct approval approval)
{
	approval.status = approval_state_name(APPROVAL_PENDING);
	approval.resolved_by = approval.scope = approval.answer = NULL;
	approval.resolved_at = ABSENT;
	return approval;
}

static int check_approval(struct replay *replay, struct arena *arena, const struct event *event,
			  struct json_object *payload, struct error *err)
{
	struct approval approval;

	if (approvals_get(replay->store, arena, json_get_text(payload, "id") ?: "", &approval,
			  err) < 0)
		return err->kind != ERR_NOT_FOUND
			       ? -1
			       : fail(err, ERR_DAMAGED,
				      "the approval of event %" PRId64 " is missing", event->seq);
	if (strcmp(event->type, EVENT_RESOLVED) == 0) {
		replay->answers_due--;
	} else {
		replay->approvals_seen++;
		if (approval_state(&approval) != APPROVAL_PENDING) {
			replay->answers_due++;
			approval = as_requested(approval);
		}
	}
	scoped(json) struct json_object *stored = table_json(&approval_table, &approval);
	json_set(stored, "run", json_object_get(json_get(payload, "run")));
	if (!json_object_equal(stored, payload))
		return fail(err, ERR_DAMAGED,
			    "approval %s is not as event %" PRId64 " describes it", approval.id,
			    event->seq);
	return 0;
}

static int check_approvals(const struct replay *replay, struct error *err)
{
	int64_t count;

	if (approvals_count(replay->store, replay->run.id, &count, err) < 0)
		return -1;
	if (count != replay->approvals_seen)
		return fail(err, ERR_DAMAGED, "it has an approval that no event asked for");
	if (replay->answers_due)
		return fail(err, ERR_DAMAGED,
			    "it has an approval that no event resolved, yet is not pending");
	return 0;
}

static int replay_event(void *context, struct arena *arena, const struct event *event,
			struct error *err)
{
	scoped(json) struct json_object *payload = event_payload(event);
	struct replay *replay = context;

	if (check_link(&replay->run, event, err) < 0)
		return -1;
	if (run_apply(&replay->arena, &replay->run, event, payload, err) < 0) {
		err->kind = ERR_DAMAGED;
		return fail_context(err, "event %" PRId64 " (%s) cannot have happened", event->seq,
				    event->type);
	}
	if (strcmp(event->type, EVENT_REQUESTED) == 0 || strcmp(event->type, EVENT_RESOLVED) == 0)
		return check_approval(replay, arena, event, payload, err);
	return strcmp(event->type, "artifact.created") == 0 ? check_artifact(replay, event, err)
							    : 0;
}

static int check_sum(struct replay *replay, const struct run *stored, struct error *err)
{
	const struct column *column = table_difference(&run_table, stored, &replay->run);

	if (replay->run.head_seq < stored->head_seq)
		return fail(err, ERR_DAMAGED, "event %" PRId64 " is missing",
			    replay->run.head_seq + 1);
	if (column)
		return fail(err, ERR_DAMAGED, "its %s is not what its events say",
			    column->key ? column->key : column->name);
	if (replay->artifacts_seen < replay->artifacts.count)
		return fail(err, ERR_DAMAGED, "no event announced artifact %s",
			    replay->artifacts.items[replay->artifacts_seen].id);
	if (blob_read(replay->store, stored->manifest_hash, (struct blob_reader){ 0 }, err) < 0)
		return fail_context(err, "the manifest");
	return 0;
}

static void release_replay(struct replay *replay)
{
	release_arena(&replay->arena);
}

/* A flaw is an error of the kind ERR_DAMAGED. */
static int check_run(struct store *store, const char *id, struct verdict *verdict,
		     struct error *err)
{
	scoped(replay) struct replay replay = { store, .run = run_blank(id) };
	scoped(transaction) struct transaction snapshot = { 0 };
	struct run stored;

	if (store_begin(store, ACCESS_READ, &snapshot, err) < 0 ||
	    runs_get(store, &replay.arena, id, &stored, err) < 0)
		return -1;
	verdict->runs++;
	replay.run.number = stored.number;
	if (artifacts_list(store, &replay.arena, id, &replay.artifacts, err) < 0 ||
	    events_walk(store, id, INT64_MIN, INT64_MAX,
			(struct event_visitor){ replay_event, &replay }, err) < 0 ||
	    check_sum(&replay, &stored, err) < 0 || check_approvals(&replay, err) < 0)
		return -1;
	verdict->events += stored.head_seq;
	verdict->artifacts += (int64_t)replay.artifacts.count;
	return 0;
}

int verify_run(struct store *store, struct arena *arena, const char *id, struct verdict *verdict,
	       struct error *err)
{
	struct error later;
	struct run run;

	if (check_run(store, id, verdict, err) == 0)
		return 0;

	/* A snapshot does not keep gc from the files of a run that it has removed. */
	if (runs_get(store, arena, id, &run, &later) < 0 && later.kind == ERR_NOT_FOUND)
		*err = later;
	if (err->kind != ERR_DAMAGED)
		return -1;
	list_add(arena, &verdict->flaws,
		 (struct flaw){ arena_strdup(arena, id), arena_strdup(arena, err->text) });
	return 0;
}

struct audit {
	struct store *store;
	struct arena *arena;
	struct verdict *verdict;
};

static int verify_page(void *context, struct arena *arena __attribute__((unused)),
		       struct runs *page, struct error *err)
{
	struct audit *audit = context;

	list_each(run, page)
		if (verify_run(audit->store, audit->arena, run->id, audit->verdict, err) < 0 &&
		    err->kind != ERR_NOT_FOUND)
			return -1;
	return 0;
}

int verify_all(struct store *store, struct arena *arena, struct verdict *verdict, struct error *err)
{
	struct audit audit = { store, arena, verdict };
	const char *missing;

	if (store_check(store, err) < 0 ||
	    runs_walk(store, (struct run_filter){ 0 }, (struct page_visitor){ verify_page, &audit },
		      err) < 0 ||
	    runs_find_missing(store, arena, &missing, err) < 0)
		return -1;
	if (missing)
		list_add(arena, &verdict->flaws,
			 (struct flaw){ missing,
					"its row is missing, but not all that it recorded" });
	return 0;
}
