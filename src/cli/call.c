#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/story.h"
#include "supervisor/service.h"
#include "supervisor/supervisor.h"

enum {
	ARGUMENTS_MAX = 16 << 20
};

static const int statuses[] = {
	[REPLY_REFUSED] = EXIT_DENIED,	[REPLY_UNKNOWN_TOOL] = EXIT_REFUSED,
	[REPLY_INVALID] = EXIT_REFUSED, [REPLY_FAILED] = 1,
	[REPLY_CANCELLED] = 1,		[REPLY_DONE] = 0,
};

/* The reply is printed once the run is over, so that a slow reader holds up nothing. */
struct single_call {
	const char *tool;
	struct json_object *arguments, *data;
	struct buf text;
	int status;
};

static void release_single_call(struct single_call *call)
{
	release_json(&call->arguments);
	release_json(&call->data);
	release_buf(&call->text);
}

static void on_reply(void *context, const struct reply *reply)
{
	struct single_call *call = context;

	call->status = statuses[reply->kind];
	call->data = json_object_get(reply->data);
	buf_add(&call->text, reply->text.data, reply->text.size);
}

static void begin(void *context, struct gate *gate, struct event_base *base __attribute__((unused)))
{
	struct single_call *call = context;

	gate_call(gate, call->tool, call->arguments,
		  (struct caller){ service_say_waiting, on_reply, call });
}

static int status(void *context)
{
	return ((const struct single_call *)context)->status;
}

static void print_reply(struct single_call *call)
{
	const char *message = json_get_text(json_get(call->data, "error"), "message");
	struct span text = buf_span(&call->text);
	scoped(buf) struct buf visible = { 0 };

	text.size -= message ? strlen(message) : 0;
	if (page_is_terminal()) {
		text_escape(&visible, text, "\n\t");
		text = buf_span(&visible);
	}
	fwrite(text.data, 1, text.size, stdout);
	if (page_is_terminal() && text.size && text.data[text.size - 1] != '\n')
		putchar('\n');
	fflush(stdout);
	if (message)
		say("%s", message);
}

static int make_call(struct arena *arena, const struct args *args, struct error *err)
{
	scoped(options) struct options options = { .mode = MODE_READ_ONLY };
	scoped(single_call) struct single_call call = { args->operands.items[0], .status = -1 };
	struct span text = span_of(args->operands.count > 1 ? args->operands.items[1] : "{}");
	struct service service = { "call", .may_prompt = true, begin, status, .context = &call };

	if (options_read(arena, args, &options, err) < 0)
		return -1;
	if ((strcmp(text.data, "-") == 0 &&
	     read_all(arena, STDIN_FILENO, ARGUMENTS_MAX, &text, err) < 0) ||
	    json_decode(text, &call.arguments, err) < 0)
		return fail_context(err, "the arguments");
	list_add(arena, &service.command, "call");
	list_add(arena, &service.command, call.tool);

	int result = supervise_service(arena, &options, &service);
	if (call.data && args_value(args, "json"))
		page_json(json_object_get(call.data));
	else if (call.data)
		print_reply(&call);
	return result;
}

const struct command call_command = {
	.name = "call",
	.operands = "TOOL [JSON]",
	.summary = "make one tool call, through the gate",
	.description =
		"Makes one call as an agent would, in a run of its own. JSON is the arguments, or - to read them from standard input. A call above the risk ceiling asks on the terminal, or waits for 'durward approve'. The exit status is 0 if the tool did its work, 1 if it failed, 124 if the run timed out, 125 if the call is malformed or durward failed, and 126 if it was refused.",
	.least_operands = 1,
	.most_operands = 2,
	.options = option_flags,
	.flags = (const struct flag[]){ JSON_FLAG, { 0 } },
	.examples =
		(const struct example[]){
			{ "durward call search '{\"pattern\": \"main\"}'", "search the workspace" },
			{ "durward call --allow-program make run '{\"argv\": [\"make\", \"-n\"]}'",
			  "run a program, once you have approved it" },
			{ 0 },
		},
	.act = make_call,
};
