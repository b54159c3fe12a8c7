#include "base/scoped.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "mcp/pipes.h"

/* The official clients give up after 60 s. */
#define DEFAULT_WAIT "50s"

static int serve(struct arena *arena, const struct args *args, struct error *err)
{
	scoped(options) struct options options = { .mode = MODE_READ_ONLY };
	const char *wait = args_value(args, "wait");
	int64_t wait_ms;

	if (options_read(arena, args, &options, err) < 0)
		return -1;
	if (duration_parse(wait ? wait : DEFAULT_WAIT, &wait_ms, err) < 0)
		return fail_context(err, "--wait");
	return mcp_serve_stdio(arena, &options, strings_split(arena, "mcp", ' '), wait_ms);
}

const struct command mcp_command = {
	.name = "mcp",
	.summary = "serve confined tools to an MCP client",
	.description =
		"Speaks the Model Context Protocol on standard input and output, until the input ends. By default the tools only read the workspace. A call that needs approval asks through the client, if that can show a form, and can also be answered with 'durward approve' in any terminal.",
	.options = option_flags,
	.flags =
		(const struct flag[]){
			{ "wait", "DURATION",
			  "how long a call waits for a person before it returns as pending (default " DEFAULT_WAIT
			  ")" },
			{ 0 },
		},
	.examples =
		(const struct example[]){
			{ "durward mcp", "let a client read and search this directory" },
			{ "durward mcp --mode workspace-write --allow-program cargo",
			  "also let it edit files and run cargo, each with approval" },
			{ "durward mcp --mode workspace-write --approve-up-to medium",
			  "let it edit files without asking" },
			{ 0 },
		},
	.act = serve,
};
