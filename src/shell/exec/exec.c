#include "shell/exec/exec.h"

#include "base/scoped.h"
#include "codec/schema.h"
#include "shell/exec/background.h"
#include "shell/exec/job.h"
#include "shell/exec/keepers.h"

enum {
	USUAL_TIMEOUT_MS = 10 * 60 * 1000
};

/* The keeper that proves it can be done is the one that runs the first program. */
static int probe(struct error *err)
{
	int keeper = keepers_take(err);

	if (keeper < 0)
		return fail_context(err, "a program cannot be kept apart from the shell here");
	keepers_give_back(keeper);
	return 0;
}

static int run_to_end(struct request *request, struct error *err)
{
	scoped(job) struct job job = JOB_NONE;
	struct order order;

	if (order_read(request, USUAL_TIMEOUT_MS, &order, err) < 0 ||
	    job_start(&job, request, &order, request_cancel_fd(request), order_output_cap(request),
		      err) < 0)
		return -1;
	job_watch(&job);
	if (request_go_on(request, err) < 0)
		return -1;
	job_report(&job, request);
	return 0;
}

/* clang-format off */
#define PROGRAM_SCHEMA(more) SCHEMA({ "type": "object", "properties": {) more SCHEMA(               \
		"argv": { "type": "array", "items": { "type": "string" }, "minItems": 1 },         \
		"cwd": { "type": "string" },                                                       \
		"stdin": { "type": "string" },                                                     \
		"network": { "type": "string" },                                                   \
		"timeoutMs": { "type": "integer", "minimum": 1 }                                   \
	}, "required": ["argv"], "additionalProperties": false })

#define PROCESS_SCHEMA(more) SCHEMA({ "type": "object", "properties": {) more SCHEMA(               \
		"process": { "type": "string" }                                                    \
	}, "required": ["process"], "additionalProperties": false })

#define OUTPUT_CAP SCHEMA("maxOutputBytes": { "type": "integer", "minimum": 1 },)
#define WAIT SCHEMA("waitMs": { "type": "integer", "minimum": 0 },)
/* clang-format on */

static const struct operation operations[] = {
	{ "exec_argv", PROGRAM_SCHEMA(OUTPUT_CAP), run_to_end, probe },
	{ "process_start", PROGRAM_SCHEMA(""), background_start, probe },
	{ "process_read", PROCESS_SCHEMA(OUTPUT_CAP WAIT), background_read, probe },
	{ "process_stop", PROCESS_SCHEMA(OUTPUT_CAP), background_stop, probe },
};

const struct operation *const exec_operations[] = {
	&operations[0], &operations[1], &operations[2], &operations[3], NULL,
};

void exec_begin(int spawner)
{
	keepers_begin(spawner);
}

void exec_end(void)
{
	background_end();
	keepers_end();
}
