#include "control/verify.h"

#include <stdio.h>

#include "base/scoped.h"
#include "cli/commands.h"
#include "cli/story.h"
#include "control/history.h"

static void print_json(const struct verdict *verdict)
{
	struct json_object *object = json_new_object(), *flaws = json_new_array();

	list_each(flaw, &verdict->flaws) {
		struct json_object *item = json_new_object();

		json_set_text(item, "runId", flaw->run_id);
		json_set_text(item, "message", flaw->text);
		json_push(flaws, item);
	}
	json_set_bool(object, "ok", !verdict->flaws.count);
	json_set_int(object, "runs", verdict->runs);
	json_set_int(object, "events", verdict->events);
	json_set_int(object, "artifacts", verdict->artifacts);
	json_set(object, "flaws", flaws);
	page_json(object);
}

static void print_text(struct arena *arena, const struct verdict *verdict)
{
	list_each(flaw, &verdict->flaws) {
		page_put(TONE_BAD, arena_printf(arena, "%s does not verify: ", flaw->run_id));
		page_put(TONE_PLAIN, flaw->text);
		putchar('\n');
	}
	if (verdict->flaws.count)
		return;
	if (verdict->runs)
		printf("Verified %s, with %s and %s.\n", page_count(arena, verdict->runs, "run"),
		       page_count(arena, verdict->events, "event"),
		       page_count(arena, verdict->artifacts, "artifact"));
	else
		puts("There are no runs to verify.");
}

static int verify(struct arena *arena, const struct args *args, struct error *err)
{
	scoped(store) struct store *store = NULL;
	struct verdict verdict = { 0 };
	struct run run;

	if (history_open(arena, &store, err) < 0)
		return -1;
	if (args->operands.count) {
		if (history_find(store, arena, args->operands.items[0], &run, err) < 0 ||
		    verify_run(store, arena, run.id, &verdict, err) < 0)
			return -1;
	} else if (store && verify_all(store, arena, &verdict, err) < 0) {
		return -1;
	}
	if (args_value(args, "json"))
		print_json(&verdict);
	else
		print_text(arena, &verdict);
	return verdict.flaws.count ? 1 : 0;
}

const struct command verify_command = {
	.name = "verify",
	.operands = "[RUN]",
	.summary = "check that the record has not been altered",
	.description =
		"Checks one run, or all of them and the database itself: each event's place in the hash chain, that none is missing from its end, that the run's fields are what its events say, and the bytes of the manifest and of every artifact. Names the first bad item of each run, and exits with 1 if there is any.",
	.most_operands = 1,
	.flags = (const struct flag[]){ JSON_FLAG, { 0 } },
	.examples =
		(const struct example[]){
			{ "durward verify", "check everything" },
			{ "durward verify last", "check the newest run" },
			{ 0 },
		},
	.act = verify,
};
