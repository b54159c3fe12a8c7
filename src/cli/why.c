#include <stdio.h>

#include "base/scoped.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/story.h"
#include "manifest/grants.h"
#include "manifest/verdict.h"

enum {
	NAME_WIDTH = 8
};

static void print_json(const struct path_verdict *verdict)
{
	struct json_object *object = json_new_object();

	json_set_text(object, "path", verdict->path);
	json_set_bool(object, "readable", verdict->readable);
	json_set_bool(object, "writable", verdict->writable);
	json_set_text(object, "rule", verdict->rule->id);
	json_set_text(object, "reason", verdict->rule->reason);
	json_set_text(object, "note", verdict->note);
	json_set_text(object, "remedy", verdict->remedy);
	page_json(object);
}

static void print_line(const char *name, const char *text)
{
	if (!text)
		return;
	fputs("  ", stdout);
	page_cell(TONE_FAINT, name, NAME_WIDTH);
	page_put(TONE_PLAIN, text);
	putchar('\n');
}

static void print_verdict(struct arena *arena, const struct path_verdict *verdict)
{
	page_put(TONE_STRONG, verdict->path);
	fputs(" is ", stdout);
	if (verdict->writable)
		page_put(TONE_GOOD, "readable and writable");
	else if (verdict->readable)
		page_put(TONE_WARNING, "readable, but not writable");
	else
		page_put(TONE_BAD, "neither readable nor writable");
	putchar('\n');
	print_line("Rule", arena_printf(arena, "%s: %s", verdict->rule->id, verdict->rule->reason));
	print_line("Note", verdict->note);
	print_line("To allow", verdict->remedy);
}

static int why(struct arena *arena, const struct args *args, struct error *err)
{
	scoped(options) struct options options = { .mode = MODE_WORKSPACE_WRITE };
	const struct strings none = { 0 };
	struct manifest manifest;

	if (options_read(arena, args, &options, err) < 0 ||
	    manifest_begin(arena, &options, &manifest, err) < 0 ||
	    manifest_grant(arena, &manifest, err) < 0 ||
	    manifest_finish(arena, &manifest, &none, &none, err) < 0)
		return -1;
	const char *path = grants_absolute(arena, &manifest.places, args->operands.items[0]);
	if (!path)
		return fail_errno(err, "cannot find the current directory");
	struct path_verdict verdict = verdict_on(arena, &manifest, path);

	if (args_value(args, "json"))
		print_json(&verdict);
	else
		print_verdict(arena, &verdict);
	return 0;
}

const struct command why_command = {
	.name = "why",
	.operands = "PATH",
	.summary = "tell what a caged command could do with a path",
	.description =
		"Tells whether 'durward run', with the same options, could read or write a path; which rule decides; and which flag would allow more. It starts nothing.",
	.least_operands = 1,
	.most_operands = 1,
	.options = option_flags,
	.flags = (const struct flag[]){ JSON_FLAG, { 0 } },
	.examples =
		(const struct example[]){
			{ "durward why .env", "tell why the file reads as empty" },
			{ "durward why --read ~/data ~/data/set.csv",
			  "check a grant before using it" },
			{ 0 },
		},
	.act = why,
};
