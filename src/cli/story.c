#include "cli/story.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/scoped.h"
#include "base/text.h"
#include "base/units.h"
#include "control/history.h"
#include "control/record.h"
#include "control/status.h"

enum {
	TYPE_WIDTH = 24
};

int story_open(struct arena *arena, const char *name, struct store **store, struct run *run,
	       struct error *err)
{
	if (history_open(arena, store, err) < 0 || history_find(*store, arena, name, run, err) < 0)
		return -1;
	return history_settle(*store, arena, run, err);
}

enum tone story_tone(const struct run *run)
{
	switch (status_find(run->status)) {
	case STATUS_COMPLETED:
		return TONE_GOOD;
	case STATUS_FAILED:
		return TONE_BAD;
	case STATUS_RUNNING:
		return TONE_STRONG;
	default:
		return TONE_WARNING;
	}
}

static bool is_outcome(const char *name, enum outcome outcome)
{
	return name && strcmp(name, outcome_name(outcome)) == 0;
}

static const char *word_outcome(struct arena *arena, const char *name, int64_t exit_code,
				int64_t signal)
{
	if (is_outcome(name, OUTCOME_EXITED))
		return arena_printf(arena, "exit %" PRId64, exit_code);
	if (is_outcome(name, OUTCOME_SIGNALLED))
		return sigabbrev_np((int)signal)
			       ? arena_printf(arena, "killed by SIG%s", sigabbrev_np((int)signal))
			       : arena_printf(arena, "killed by signal %" PRId64, signal);

	char *words = arena_strdup(arena, name ? name : "");
	for (char *gap = words; (gap = strchr(gap, '_'));)
		*gap = ' ';
	return words;
}

const char *story_outcome(struct arena *arena, const struct run *run)
{
	return word_outcome(arena, run->outcome, run->exit_code, run->signal);
}

const char *story_command(struct arena *arena, const struct run *run)
{
	scoped(json) struct json_object *row = table_json(&run_table, run);
	struct strings words = json_get_texts(arena, row, "command");
	scoped(buf) struct buf line = { 0 };

	list_each(word, &words)
		buf_printf(&line, "%s%s", line.size ? " " : "", text_shell_word(arena, *word));
	return buf_keep(arena, &line);
}

const char *story_duration(struct arena *arena, const struct run *run)
{
	int64_t end = run->finished_at == ABSENT ? clock_wall_ms() : run->finished_at;

	/* Such a run's end is only when it was missed. */
	if (is_outcome(run->outcome, OUTCOME_SUPERVISOR_LOST) || end < run->created_at)
		return NULL;
	return duration_format(arena, end - run->created_at);
}

const char *story_ago(struct arena *arena, int64_t wall_ms)
{
	int64_t minutes = (clock_wall_ms() - wall_ms) / 60000;

	if (minutes < 1)
		return "just now";
	if (minutes < 120)
		return arena_printf(arena, "%" PRId64 " min ago", minutes);
	if (minutes / 60 < 48)
		return arena_printf(arena, "%" PRId64 " h ago", minutes / 60);
	return arena_printf(arena, "%" PRId64 " days ago", minutes / 60 / 24);
}

static const char *word_event(struct arena *arena, const struct event *event,
			      struct json_object *payload)
{
	const char *message = json_get_text(payload, "message");
	const char *label = json_get_text(payload, "label");
	const char *outcome = json_get_text(payload, "outcome");

	if (message)
		return message;
	if (strcmp(event->source, "expert") == 0)
		return arena_printf(arena, "by %s", event->actor_id);
	if (label)
		return arena_printf(arena, "%s, %s", label,
				    size_format(arena, json_get_int(payload, "size")));
	if (json_get(payload, "confinement"))
		return "the cage is ready";
	return word_outcome(arena, outcome, json_get_int(payload, "exitCode"),
			    json_get_int(payload, "signal"));
}

int story_print_event(void *run, struct arena *arena, const struct event *event,
		      struct error *err __attribute__((unused)))
{
	scoped(json) struct json_object *payload = event_payload(event);
	int64_t ms = event->created_at - ((const struct run *)run)->created_at;
	const char *words = word_event(arena, event, payload);
	const char *restore = json_get_text(payload, "restore");
	enum tone tone = json_get(payload, "message") ? TONE_WARNING : TONE_PLAIN;

	int margin = page_put(TONE_FAINT, arena_printf(arena, "%9.3f s  ", (double)ms / 1000));
	if (!*words) {
		page_put(tone, event->type);
		putchar('\n');
		return 0;
	}
	page_cell(tone, event->type, TYPE_WIDTH);
	page_prose(TONE_PLAIN, words, margin + TYPE_WIDTH + 2);

	/* Unbroken, so that it can be pasted. */
	if (restore)
		printf("%*s  to restore: %s\n", margin, "", text_visible(arena, restore));
	return 0;
}
