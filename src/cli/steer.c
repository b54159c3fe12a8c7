#include "control/steer.h"

#include "base/scoped.h"
#include "cli/commands.h"
#include "cli/story.h"

static const struct flag flags[] = { JSON_FLAG, { 0 } };

static int steer(struct arena *arena, const struct args *args, enum request request,
		 struct error *err)
{
	scoped(store) struct store *store = NULL;
	struct run run;

	if (story_open(arena, args->operands.items[0], &store, &run, err) < 0 ||
	    steer_run(store, arena, &run, request, err) < 0)
		return -1;
	if (args_value(args, "json"))
		page_json(table_json(&run_table, &run));
	else
		page_prose(TONE_PLAIN, arena_printf(arena, "%s is %s.", run.id, run.status), 0);
	return 0;
}

static int cancel_run(struct arena *arena, const struct args *args, struct error *err)
{
	return steer(arena, args, REQUEST_CANCEL, err);
}

static int pause_run(struct arena *arena, const struct args *args, struct error *err)
{
	return steer(arena, args, REQUEST_PAUSE, err);
}

static int resume_run(struct arena *arena, const struct args *args, struct error *err)
{
	return steer(arena, args, REQUEST_RESUME, err);
}

const struct command cancel_command = {
	.name = "cancel",
	.operands = "RUN",
	.summary = "end a run and all its processes",
	.description =
		"Ends a run and every process in its cage, and returns once they are gone. The record keeps who asked. RUN is an id, a unique prefix of one, or 'last'.",
	.least_operands = 1,
	.most_operands = 1,
	.flags = flags,
	.examples =
		(const struct example[]){ { "durward cancel last", "end the newest run" }, { 0 } },
	.act = cancel_run,
};

const struct command pause_command = {
	.name = "pause",
	.operands = "RUN",
	.summary = "freeze a run",
	.description =
		"Freezes every process in a run's cage, and returns once they are frozen. RUN is an id, a unique prefix of one, or 'last'.",
	.least_operands = 1,
	.most_operands = 1,
	.flags = flags,
	.examples = (const struct example[]){ { "durward pause last", "hold the newest run still" },
					      { 0 } },
	.act = pause_run,
};

const struct command resume_command = {
	.name = "resume",
	.operands = "RUN",
	.summary = "let a paused run go on",
	.description =
		"Lets a paused run go on from where it was. RUN is an id, a unique prefix of one, or 'last'.",
	.least_operands = 1,
	.most_operands = 1,
	.flags = flags,
	.examples = (const struct example[]){ { "durward resume last", "let the newest run go on" },
					      { 0 } },
	.act = resume_run,
};
