#include <stdio.h>

#include "base/scoped.h"
#include "cli/commands.h"
#include "cli/story.h"
#include "cli/timeline.h"
#include "control/history.h"
#include "control/presence.h"
#include "control/status.h"

static int print_json(void *context __attribute__((unused)),
		      struct arena *arena __attribute__((unused)), const struct event *event,
		      struct error *err __attribute__((unused)))
{
	page_json(event_json(event));
	return 0;
}

static int print_events(struct arena *arena, const struct args *args, struct error *err)
{
	bool follow = args_value(args, "follow");
	scoped(store) struct store *store = NULL;
	scoped(watch) struct watch watch = WATCH_NONE;
	struct run run;
	struct event_visitor printer = { args_value(args, "json") ? print_json
								  : timeline_print_event,
					 &run };

	if (story_open(arena, args->operands.items[0], &store, &run, err) < 0 ||
	    (follow && watch_start(store, run.id, &watch, err) < 0))
		return -1;
	for (int64_t printed = 0;; watch_wait(&watch, -1)) {
		scoped(arena) struct arena scratch = { 0 };
		struct run now;

		if (history_get(store, &scratch, run.id, &now, err) < 0 ||
		    events_walk(store, run.id, printed, now.head_seq, printer, err) < 0)
			return -1;
		printed = now.head_seq;
		if (!follow || status_is_final(status_find(now.status)) || fflush(stdout) != 0)
			return 0;
	}
}

const struct command events_command = {
	.name = "events",
	.operands = "RUN",
	.summary = "print a run's events, or follow them",
	.description =
		"Prints a run's events in order. With --json, each has its whole payload and its link in the run's hash chain. RUN is an id, a unique prefix of one, or 'last'.",
	.least_operands = 1,
	.most_operands = 1,
	.flags =
		(const struct flag[]){
			{ "follow", NULL, "go on printing new events until the run is over" },
			JSON_FLAG,
			{ 0 },
		},
	.examples =
		(const struct example[]){
			{ "durward events last --follow",
			  "watch the newest run from another terminal" },
			{ 0 },
		},
	.act = print_events,
};
