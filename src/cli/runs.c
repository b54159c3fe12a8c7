#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/id.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/story.h"
#include "control/history.h"
#include "control/mask.h"
#include "control/status.h"

enum {
	USUAL_LIMIT = 20,
	COMMAND_WIDTH_LEAST = 20,
};

enum {
	CELL_ID,
	CELL_STATUS,
	CELL_OUTCOME,
	CELL_STARTED,
	CELL_TOOK,
	CELL_COUNT
};

struct line {
	const char *cells[CELL_COUNT];
	const struct run *run; /* NULL in the heading */
};

struct listing {
	struct store *store;
	bool json;
	int widths[CELL_COUNT];
	int64_t count;
	struct run_filter next; /* selects the run after the last one listed */
	char last_id[sizeof(struct id)];
};

static struct line describe(struct arena *arena, const struct run *run)
{
	const char *outcome = story_outcome(arena, run), *took = story_duration(arena, run);

	return (struct line){ { run->id, run->status,
				*outcome && strcmp(outcome, run->status) != 0 ? outcome : "-",
				story_ago(arena, run->created_at), took ? took : "-" },
			      run };
}

static void print_line(const struct listing *listing, struct arena *arena, const struct line *line)
{
	const struct run *run = line->run;
	int room = page_width();

	for (int cell = 0; cell < CELL_COUNT; cell++) {
		enum tone tone = run && cell == CELL_STATUS ? story_tone(run) : TONE_PLAIN;

		page_cell(run ? tone : TONE_FAINT, line->cells[cell], listing->widths[cell]);
		room -= listing->widths[cell] + 2;
	}
	if (!run) {
		page_prose(TONE_FAINT, "COMMAND", 0);
		return;
	}
	if (strcmp(run->mode, DANGER_MODE) == 0) {
		room -= page_put(TONE_ALARM, "[" DANGER_MODE "]");
		room -= printf(" ");
	}
	puts(page_fit(arena, span_of(story_command(arena, run)), MAX(room, COMMAND_WIDTH_LEAST)));
}

static int list_page(void *context, struct arena *arena, struct runs *page, struct error *err)
{
	struct listing *listing = context;
	struct {
		LIST_OF(struct line);
	} lines = { 0 };

	if (!listing->count && !listing->json)
		list_add(arena, &lines,
			 (struct line){ { "RUN", "STATUS", "OUTCOME", "STARTED", "TOOK" } });
	list_each(run, page) {
		if (history_settle(listing->store, arena, run, err) < 0)
			return -1;
		if (listing->json)
			page_json(table_json(&run_table, run));
		else
			list_add(arena, &lines, describe(arena, run));
		listing->count++;
		listing->next.before = run->number;
		snprintf(listing->last_id, sizeof(listing->last_id), "%s", run->id);
	}
	list_each(line, &lines)
		for (int cell = 0; cell < CELL_COUNT; cell++)
			listing->widths[cell] =
				MAX(listing->widths[cell], (int)strlen(line->cells[cell]));
	list_each(line, &lines)
		print_line(listing, arena, line);
	return 0;
}

/* A span back from now, a local date or time, or a UTC time as --json prints it. */
static int parse_since(const char *text, int64_t *out, struct error *err)
{
	static const char *const formats[] = { "%FT%T", "%F %T", "%FT%R", "%F %R", "%F" };
	int64_t span;

	if (duration_parse(text, &span, err) == 0) {
		*out = MAX(clock_wall_ms() - span, 1);
		return 0;
	}
	array_each(format, formats) {
		struct tm parts = { .tm_isdst = -1 };
		const char *end = strptime(text, *format, &parts);
		int64_t ms = 0;

		if (end && *end == '.' && strspn(end + 1, "0123456789") == 3) {
			ms = strtol(end + 1, NULL, 10);
			end += 4;
		}
		if (end && (!*end || strcmp(end, "Z") == 0)) {
			int64_t seconds = *end ? timegm(&parts) : mktime(&parts);

			*out = MAX(seconds * 1000 + ms, 1);
			return 0;
		}
	}
	return fail(
		err, ERR_INVALID,
		"--since cannot be '%s'; give a span such as 2h, or a time such as 2030-01-31T09:00",
		text);
}

static int check_status(struct arena *arena, const char *name, struct error *err)
{
	scoped(buf) struct buf all = { 0 };
	struct strings names = { 0 };

	if (status_find(name))
		return 0;
	for (enum status status = STATUS_CREATED; status < STATUS_COUNT; status++) {
		list_add(arena, &names, status_name(status));
		buf_printf(&all, " %s", status_name(status));
	}
	const char *nearest = text_nearest(name, &names);
	if (nearest)
		return fail(err, ERR_INVALID, "--status cannot be '%s'; did you mean '%s'?", name,
			    nearest);
	return fail(err, ERR_INVALID, "--status cannot be '%s'; it is one of:%s", name, all.data);
}

/* As a run there would have recorded it, whether or not the directory still exists. */
static const char *as_recorded(struct arena *arena, const char *path)
{
	const char *here = path_resolve(arena, ".");
	scoped(json) struct json_object *typed =
		json_text(path_resolve_missing(arena, path_join(arena, here ? here : "/", path)));

	return mask_text(arena, &(struct masking){ 0 }, json_object_get_string(typed));
}

static int read_filter(struct arena *arena, const struct args *args, struct run_filter *out,
		       struct error *err)
{
	const char *limit = args_value(args, "limit"), *since = args_value(args, "since");
	const char *workspace = args_value(args, "workspace");

	*out = (struct run_filter){
		.status = args_value(args, "status"),
		.workspace = workspace ? as_recorded(arena, workspace) : NULL,
		.limit = USUAL_LIMIT,
	};
	if (limit && count_parse(limit, 1, INT32_MAX, &out->limit, err) < 0)
		return fail_context(err, "--limit");
	if (out->status && check_status(arena, out->status, err) < 0)
		return -1;
	return since ? parse_since(since, &out->since, err) : 0;
}

static int print_footer(struct arena *arena, struct listing *listing, bool filtered,
			struct error *err)
{
	struct runs older;

	if (!listing->count) {
		puts(filtered ? "There are no runs that match."
			      : "There are no runs yet. Start one with 'durward run -- COMMAND'.");
		return 0;
	}
	listing->next.limit = 1;
	if (runs_list(listing->store, arena, &listing->next, &older, err) < 0)
		return -1;
	if (older.count)
		page_prose(TONE_FAINT,
			   arena_printf(arena, "For older runs, add --before %s", listing->last_id),
			   0);
	return 0;
}

static int list_runs(struct arena *arena, const struct args *args, struct error *err)
{
	const char *before = args_value(args, "before");
	scoped(store) struct store *store = NULL;
	struct run_filter filter;
	struct run boundary = { 0 };

	if (read_filter(arena, args, &filter, err) < 0 || history_open(arena, &store, err) < 0 ||
	    (before && history_find(store, arena, before, &boundary, err) < 0))
		return -1;
	filter.before = boundary.number;

	struct listing listing = { store, args_value(args, "json"), .next = filter };
	if (store &&
	    ((filter.status && history_settle_all(store, err) < 0) ||
	     runs_walk(store, filter, (struct page_visitor){ list_page, &listing }, err) < 0))
		return -1;
	bool filtered = filter.status || filter.workspace || filter.since || filter.before;
	return listing.json ? 0 : print_footer(arena, &listing, filtered, err);
}

const struct command runs_command = {
	.name = "runs",
	.summary = "list runs, newest first",
	.description =
		"Lists runs, newest first. To page through them, give the last id of one page as --before for the next; runs that start meanwhile do not shift the pages.",
	.flags =
		(const struct flag[]){
			{ "limit", "N", "list at most this many; 20 unless given" },
			{ "status", "STATUS",
			  "only runs with this status, such as running, paused, completed, failed or cancelled" },
			{ "workspace", "DIR", "only runs in this workspace" },
			{ "since", "TIME",
			  "only runs made within a span such as 2h, or since a local time such as 2030-01-31T09:00" },
			{ "before", "RUN", "only runs older than this one" },
			JSON_FLAG,
			{ 0 },
		},
	.examples =
		(const struct example[]){
			{ "durward runs --status running", "see what is going on now" },
			{ "durward runs --workspace . --since 1d",
			  "see what ran here in the last day" },
			{ 0 },
		},
	.act = list_runs,
};
