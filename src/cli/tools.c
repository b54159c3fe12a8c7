#include <stdio.h>

#include "base/scoped.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/story.h"
#include "supervisor/service.h"
#include "tools/catalogue.h"

enum {
	NAME_WIDTH = 14,
	RISK_WIDTH = 11,
};

static void print_row(enum tone tone, const char *name, const char *word, const char *prose)
{
	page_cell(tone == TONE_PLAIN ? TONE_STRONG : tone, name, NAME_WIDTH);
	page_cell(tone, word, RISK_WIDTH);
	page_prose(tone == TONE_FAINT ? tone : TONE_PLAIN, prose, NAME_WIDTH + RISK_WIDTH + 4);
}

static int list_tools(struct arena *arena, const struct args *args, struct error *err)
{
	scoped(options) struct options options = { .mode = MODE_READ_ONLY };
	scoped(catalogue) struct catalogue catalogue = { 0 };

	if (options_read(arena, args, &options, err) < 0 ||
	    service_try(arena, &options, &catalogue, err) < 0)
		return -1;
	if (args_value(args, "json")) {
		struct json_object *object = json_new_object();

		catalogue_describe(&catalogue, true, object);
		page_json(object);
		return 0;
	}
	list_each(offer, &catalogue.offers)
		print_row(TONE_PLAIN, offer->tool->name, risk_name(offer->tool->risk),
			  offer->description);
	list_each(absence, &catalogue.absent)
		if (absence->is_withheld)
			print_row(TONE_WARNING, absence->tool, "withheld", absence->reason);
	list_each(absence, &catalogue.absent)
		if (!absence->is_withheld && args_value(args, "all"))
			print_row(TONE_FAINT, absence->tool, "off", absence->reason);
	return 0;
}

const struct command tools_command = {
	.name = "tools",
	.summary = "list the tools that a run would have on this machine",
	.description =
		"Builds the cage that 'durward mcp' would, with the same options, and lists the tools that it admits, with their risk. A tool that was asked for and cannot be confined here is listed as withheld, with the reason. No run is recorded.",
	.options = option_flags,
	.flags = (const struct flag[]){ { "all", NULL,
					  "also list the others, each with the flag that adds it" },
					JSON_FLAG,
					{ 0 } },
	.examples =
		(const struct example[]){
			{ "durward tools --all", "see every tool that there is" },
			{ "durward tools --mode workspace-write --allow-program make",
			  "check options before giving them to an agent" },
			{ 0 },
		},
	.act = list_tools,
};
