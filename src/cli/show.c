#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/scoped.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/story.h"
#include "cli/tail.h"
#include "cli/timeline.h"
#include "control/evidence.h"
#include "store/artifacts.h"

enum {
	NAME_WIDTH = 12,
	MARGIN = NAME_WIDTH + 4,
	COMMAND_COLUMNS_MAX = 2000,
	PATHS_MAX = 24,
	WAITS_MAX = 5,
	FIRST_EVENTS = 10,
	LAST_EVENTS = 30,
	MANIFEST_BYTES_MAX = 64 << 20,
};

/* All that is shown of a run, but for its events. */
struct dossier {
	struct store *store;
	struct arena *arena;
	struct run run;
	struct json_object *confinement, *resources; /* NULL until they are recorded */
	struct artifacts artifacts;
	struct approvals pending; /* the oldest few */
};

static void release_dossier(struct dossier *dossier)
{
	release_json(&dossier->confinement);
	release_json(&dossier->resources);
	release_store(&dossier->store);
}

static void print_heading(const char *text)
{
	putchar('\n');
	page_prose(TONE_STRONG, text, 0);
}

static void print_name(const char *name)
{
	fputs("  ", stdout);
	page_cell(TONE_FAINT, name, NAME_WIDTH);
}

/* For what may be pasted: it is never broken. */
static void print_exact(const char *name, const char *text)
{
	print_name(name);
	page_put(TONE_PLAIN, text);
	putchar('\n');
}

static void print_prose(const char *name, enum tone tone, const char *text)
{
	print_name(name);
	page_prose(tone, text, MARGIN);
}

/* An empty list leaves no line. */
static void print_list(struct arena *arena, const char *name, struct strings items)
{
	if (!items.count)
		return;
	for (size_t i = 0; i + 1 < items.count; i++)
		items.items[i] = arena_printf(arena, "%s,", items.items[i]);
	print_name(name);
	page_words(TONE_PLAIN, &items, MARGIN);
}

/* A number in an object, worded with what follows it. */
struct figure {
	const char *key;
	const char *(*format)(struct arena *arena, int64_t number);
	const char *caption;
};

static const char *count_format(struct arena *arena, int64_t count)
{
	return arena_printf(arena, "%" PRId64, count);
}

static const char *thousandths_format(struct arena *arena, int64_t thousandths)
{
	return arena_printf(arena, "%g", (double)thousandths / 1000);
}

static const struct figure resource_figures[] = {
	{ "userMs", duration_format, "user CPU" },
	{ "systemMs", duration_format, "system CPU" },
	{ "peakMemoryBytes", size_format, "peak memory" },
	{ "outputBytes", size_format, "of output" },
	{ 0 },
};

static const struct figure limit_figures[] = {
	{ "timeoutMs", duration_format, "timeout" }, { "memoryBytes", size_format, "of memory" },
	{ "pids", count_format, "tasks" },	     { "millicpus", thousandths_format, "CPUs" },
	{ "tmpBytes", size_format, "in /tmp" },	     { 0 },
};

static struct strings word_figures(struct arena *arena, const struct figure *figure,
				   struct json_object *object)
{
	struct strings words = { 0 };

	for (; figure->key; figure++)
		if (json_get(object, figure->key))
			list_add(arena, &words,
				 arena_printf(
					 arena, "%s %s",
					 figure->format(arena, json_get_int(object, figure->key)),
					 figure->caption));
	return words;
}

static void print_waits(const struct dossier *dossier)
{
	const struct run *run = &dossier->run;
	struct arena *arena = dossier->arena;
	int64_t more =
		run->pending_approvals + run->pending_inputs - (int64_t)dossier->pending.count;

	list_each(approval, &dossier->pending) {
		const char *summary = approval_gist(arena, approval);
		bool is_input = approval_wants_text(approval->kind);

		print_name("Waiting for");
		page_put(TONE_WARNING,
			 page_fit(arena,
				  span_of(arena_printf(arena, "%s: %s",
						       is_input ? "an answer" : "approval",
						       summary)),
				  page_width() - MARGIN));
		putchar('\n');
		print_exact("  to read", arena_printf(arena, "durward approvals %s", approval->id));
		print_exact("  to answer",
			    arena_printf(arena,
					 is_input ? "durward answer %s TEXT" : "durward approve %s",
					 approval->id));
	}
	if (more > 0)
		print_exact("", arena_printf(arena, "%" PRId64 " more: durward approvals --run %s",
					     more, run->id));
	if (dossier->pending.count)
		putchar('\n');
}

static void print_summary(const struct dossier *dossier)
{
	const struct run *run = &dossier->run;
	struct arena *arena = dossier->arena;
	const char *outcome = story_outcome(arena, run), *took = story_duration(arena, run);
	time_t seconds = run->created_at / 1000;
	char local[64] = "";
	struct tm parts;

	page_cell(TONE_STRONG, run->id, 0);
	page_put(story_tone(run), run->status);
	if (*outcome && strcmp(outcome, run->status) != 0)
		page_put(TONE_PLAIN, arena_printf(arena, " (%s)", outcome));
	if (run->request)
		page_put(TONE_WARNING, arena_printf(arena, " (asked to %s)", run->request));
	fputs("\n\n", stdout);

	print_waits(dossier);
	print_exact("Command",
		    page_fit(arena, span_of(story_command(arena, run)), COMMAND_COLUMNS_MAX));
	print_exact("Workspace", run->workspace);
	if (strcmp(run->mode, DANGER_MODE) == 0)
		print_prose("Mode", TONE_ALARM, DANGER_MODE ": THIS RUN COULD CHANGE THE HOST");
	else
		print_exact("Mode", run->mode);
	if (run->role)
		print_exact("Role", run->role);
	if (localtime_r(&seconds, &parts))
		strftime(local, sizeof(local), "%F %T %Z", &parts);
	print_exact("Started",
		    arena_printf(arena, "%s (%s)", local, story_ago(arena, run->created_at)));
	if (took)
		print_exact(run->outcome ? "Took" : "So far", took);
	print_list(arena, "Used", word_figures(arena, resource_figures, dossier->resources));
	if (run->error)
		print_prose("Error", TONE_BAD, run->error);
}

static void print_paths(const struct dossier *dossier, const char *name, const char *key)
{
	struct arena *arena = dossier->arena;
	struct strings paths = json_get_texts(arena, dossier->confinement, key);

	list_each(path, &paths) {
		const char *below = path_below(dossier->run.workspace, *path);

		*path = text_shell_word(arena, below && *below ? below : *path);
	}
	if (paths.count > PATHS_MAX + 1) {
		paths.items[PATHS_MAX] =
			arena_printf(arena, "and %zu more", paths.count - PATHS_MAX);
		paths.count = PATHS_MAX + 1;
	}
	print_list(arena, name, paths);
}

static struct strings word_kernel(struct arena *arena, struct json_object *confinement)
{
	struct json_object *landlock = json_get(confinement, "landlock");
	bool scopes = json_object_get_boolean(json_get(landlock, "scopes"));
	const char *seccomp = json_get_text(confinement, "seccomp");
	struct strings words = { 0 };

	if (json_get_int(landlock, "abi"))
		list_add(arena, &words,
			 arena_printf(arena, "Landlock ABI %" PRId64 "%s",
				      json_get_int(landlock, "abi"),
				      scopes ? " with IPC scopes" : ""));
	if (seccomp)
		list_add(arena, &words, arena_printf(arena, "seccomp %s", seccomp));
	if (json_get(confinement, "capabilities") &&
	    !json_get_texts(arena, confinement, "capabilities").count)
		list_add(arena, &words, "no capabilities");
	if (json_object_get_boolean(json_get(confinement, "noNewPrivs")))
		list_add(arena, &words, "no new privileges");
	return words;
}

static void print_confinement(const struct dossier *dossier)
{
	struct json_object *confinement = dossier->confinement;
	struct json_object *limits = json_get(confinement, "limits");
	struct arena *arena = dossier->arena;
	struct strings gaps = json_get_texts(arena, confinement, "gaps");
	struct strings limit_words = word_figures(arena, limit_figures, limits);
	const char *network = json_get_text(confinement, "network");
	const char *sockets = json_get_text(confinement, "hostSockets");

	print_heading("Confinement");
	print_paths(dossier, "Writable", "writable");
	print_paths(dossier, "Read-only", "readOnly");
	print_paths(dossier, "Protected", "protected");
	print_paths(dossier, "Hidden", "hidden");
	if (network)
		print_exact("Network", network);
	if (sockets)
		print_exact("Host sockets",
			    strcmp(sockets, "landlock") == 0 ? "refused by Landlock" : sockets);
	if (json_get_int(limits, "cgroup"))
		list_add(
			arena, &limit_words,
			arena_printf(arena, "by cgroup v%" PRId64, json_get_int(limits, "cgroup")));
	print_list(arena, "Limits", limit_words);
	print_list(arena, "Namespaces", json_get_texts(arena, confinement, "namespaces"));
	print_list(arena, "Kernel", word_kernel(arena, confinement));
	list_each(gap, &gaps)
		print_prose(gap == gaps.items ? "Not enforced" : "", TONE_WARNING, *gap);
}

static void print_tools(const struct dossier *dossier)
{
	struct strings admitted = json_get_texts(dossier->arena, dossier->confinement, "tools");
	struct json_object *withheld = json_get(dossier->confinement, "withheld");
	size_t count = json_object_is_type(withheld, json_type_array)
			       ? json_object_array_length(withheld)
			       : 0;

	if (admitted.count || count)
		print_heading("Tools");
	print_list(dossier->arena, "Admitted", admitted);
	for (size_t i = 0; i < count; i++) {
		struct json_object *tool = json_object_array_get_idx(withheld, i);

		print_prose(i ? "" : "Withheld", TONE_WARNING,
			    arena_printf(dossier->arena, "%s: %s",
					 json_get_text(tool, "tool") ?: "",
					 json_get_text(tool, "reason") ?: ""));
	}
}

static int print_timeline(struct dossier *dossier, struct error *err)
{
	struct event_visitor printer = { timeline_print_event, &dossier->run };
	const struct run *run = &dossier->run;
	int64_t left_out = MAX(run->head_seq - FIRST_EVENTS - LAST_EVENTS, 0);

	print_heading("Timeline");
	if (events_walk(dossier->store, run->id, 0, FIRST_EVENTS, printer, err) < 0)
		return -1;
	if (left_out)
		print_prose("", TONE_FAINT,
			    arena_printf(dossier->arena, "%" PRId64 " more: durward events %s",
					 left_out, run->id));
	return events_walk(dossier->store, run->id, FIRST_EVENTS + left_out, run->head_seq, printer,
			   err);
}

static void print_output(const struct dossier *dossier, const struct artifact *artifact)
{
	struct error unreadable;

	print_heading(strcmp(artifact->label, "output") == 0
			      ? "Output"
			      : arena_printf(dossier->arena, "Output (%s)", artifact->label));
	if (tail_print(dossier->store, dossier->arena, artifact, &unreadable) < 0)
		print_prose("Damaged", TONE_BAD, unreadable.text);
}

static int print_dossier(struct dossier *dossier, struct error *err)
{
	const struct run *run = &dossier->run;
	int64_t files = 0;

	print_summary(dossier);
	if (dossier->confinement)
		print_confinement(dossier);
	print_tools(dossier);
	if (print_timeline(dossier, err) < 0)
		return -1;
	list_each(artifact, &dossier->artifacts) {
		if (strcmp(artifact->kind, KIND_OUTPUT) == 0)
			print_output(dossier, artifact);
		else
			files++;
	}
	print_heading("Evidence");
	if (files)
		print_exact("Artifacts",
			    arena_printf(dossier->arena, "%s: durward artifacts %s",
					 page_count(dossier->arena, files, "file"), run->id));
	print_exact("Runner", run->runner_hash);
	print_exact("Policy", run->policy_hash);
	print_exact("Manifest", run->manifest_hash);
	print_exact("Chain head", run->head_hash);
	return 0;
}

static int print_json(const struct dossier *dossier, struct error *err)
{
	scoped(buf) struct buf frozen = { 0 };
	struct json_object *manifest;

	if (blob_read_end(dossier->store, dossier->run.manifest_hash, MANIFEST_BYTES_MAX, &frozen,
			  err) < 0 ||
	    json_decode(buf_span(&frozen), &manifest, err) < 0)
		return fail_context(err, "the manifest of %s is damaged", dossier->run.id);

	struct json_object *object = table_json(&run_table, &dossier->run);
	struct json_object *artifacts = json_new_array();
	list_each(artifact, &dossier->artifacts)
		json_push(artifacts, table_json(&artifact_table, artifact));
	json_set(object, "manifest", manifest);
	json_set(object, "confinement", json_object_get(dossier->confinement));
	json_set(object, "resources", json_object_get(dossier->resources));
	json_set(object, "artifacts", artifacts);
	page_json(object);
	return 0;
}

/* They come with the end of the run's command, or else with the run's own. */
static int find_resources(struct dossier *dossier, struct error *err)
{
	const struct run *run = &dossier->run;
	const char *types[] = { "sandbox.exec.finished",
				arena_printf(dossier->arena, "run.%s", run->status) };

	array_each(type, types)
		if (!dossier->resources &&
		    events_detail(dossier->store, run->id, run->head_seq - 2, *type, "resources",
				  &dossier->resources, err) < 0)
			return -1;
	return 0;
}

/* The confinement stands near the start and the resources at the end, so no long run is read. */
static int fill_dossier(struct dossier *dossier, struct error *err)
{
	const struct run *run = &dossier->run;

	if (run->started_at != ABSENT &&
	    (events_detail(dossier->store, run->id, 0, "run.started", "confinement",
			   &dossier->confinement, err) < 0 ||
	     find_resources(dossier, err) < 0))
		return -1;
	struct approval_filter waits = { run->id, approval_state_name(APPROVAL_PENDING),
					 .limit = WAITS_MAX };
	if (!status_is_final(status_find(run->status)) &&
	    approvals_list(dossier->store, dossier->arena, &waits, &dossier->pending, err) < 0)
		return -1;
	return artifacts_list(dossier->store, dossier->arena, run->id, &dossier->artifacts, err);
}

static int show(struct arena *arena, const struct args *args, struct error *err)
{
	scoped(dossier) struct dossier dossier = { .arena = arena };

	if (story_open(arena, args->operands.items[0], &dossier.store, &dossier.run, err) < 0 ||
	    fill_dossier(&dossier, err) < 0)
		return -1;
	return args_value(args, "json") ? print_json(&dossier, err) : print_dossier(&dossier, err);
}

const struct command show_command = {
	.name = "show",
	.operands = "RUN",
	.summary = "tell what happened in a run",
	.description =
		"Tells how a run ended, what it used, how it was confined, what happened in order, and the last lines of its output. RUN is an id, a unique prefix of one, or 'last'.",
	.least_operands = 1,
	.most_operands = 1,
	.flags = (const struct flag[]){ JSON_FLAG, { 0 } },
	.examples =
		(const struct example[]){
			{ "durward show last", "tell about the newest run" },
			{ "durward show 7kq2 --json",
			  "print the run whose id starts so, with its manifest" },
			{ 0 },
		},
	.act = show,
};
