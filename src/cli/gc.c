#include "control/gc.h"

#include <stdio.h>

#include "base/scoped.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/story.h"
#include "control/history.h"

#define USUAL_AGE "30d"

static int read_retention(const struct args *args, struct retention *out, struct error *err)
{
	const char *age = args_value(args, "older-than"), *keep = args_value(args, "keep");

	*out = (struct retention){ .dry_run = args_value(args, "dry-run") };
	if (!age && !keep)
		age = USUAL_AGE;
	if (age && duration_parse(age, &out->age_ms, err) < 0)
		return fail_context(err, "--older-than");
	if (keep && count_parse(keep, 0, INT32_MAX, &out->count, err) < 0)
		return fail_context(err, "--keep");
	return 0;
}

static void print_json(const struct harvest *harvest, bool dry_run)
{
	struct json_object *object = json_new_object();

	json_set_bool(object, "dryRun", dry_run);
	json_set(object, "removed", json_texts(&harvest->run_ids));
	json_set_int(object, "freedBytes", harvest->freed_bytes);
	page_json(object);
}

static void print_text(struct arena *arena, const struct harvest *harvest, bool dry_run)
{
	const char *runs = page_count(arena, (int64_t)harvest->run_ids.count, "run");

	if (!harvest->run_ids.count) {
		puts("No finished run is old enough to remove; --older-than and --keep say which stay.");
	} else if (dry_run) {
		list_each(id, &harvest->run_ids)
			puts(text_visible(arena, *id));
		printf("Would remove %s.\n", runs);
	} else {
		printf("Removed %s, and freed %s.\n", runs,
		       size_format(arena, harvest->freed_bytes));
	}
}

static int gc(struct arena *arena, const struct args *args, struct error *err)
{
	scoped(store) struct store *store = NULL;
	struct harvest harvest = { 0 };
	struct retention retention;

	if (read_retention(args, &retention, err) < 0 || history_open(arena, &store, err) < 0 ||
	    (store && gc_collect(store, arena, retention, &harvest, err) < 0))
		return -1;
	if (args_value(args, "json"))
		print_json(&harvest, retention.dry_run);
	else
		print_text(arena, &harvest, retention.dry_run);
	return 0;
}

const struct command gc_command = {
	.name = "gc",
	.summary = "remove old runs and give their space back",
	.description =
		"Removes finished runs whole, with their events and artifacts, and gives the space back. With neither --older-than nor --keep it removes those older than " USUAL_AGE
		"; with both, a run stays if either keeps it. It is safe while other runs go on, and never touches them.",
	.flags =
		(const struct flag[]){
			{ "older-than", "DURATION",
			  "remove runs that finished longer ago than this, such as 7d" },
			{ "keep", "N", "keep this many of the newest finished runs" },
			{ "dry-run", NULL, "name the runs that would go, and remove nothing" },
			JSON_FLAG,
			{ 0 },
		},
	.examples =
		(const struct example[]){
			{ "durward gc --older-than 7d --dry-run",
			  "see which runs are more than a week old" },
			{ "durward gc --keep 100", "remove all but the last hundred" },
			{ 0 },
		},
	.act = gc,
};
