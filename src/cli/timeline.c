#include "cli/timeline.h"

#include <stdio.h>
#include <string.h>

#include "base/scoped.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/story.h"

enum {
	TYPE_WIDTH = 24,
	QUOTE_COLUMNS_MAX = 240,
};

/* An event, on its way into words. */
struct telling {
	struct arena *arena;
	const struct event *event;
	struct json_object *payload;
	struct buf words;
};

/* Adds a member between two texts, if the object has it. */
static void tell_from(struct telling *telling, struct json_object *object, const char *before,
		      const char *key, const char *after)
{
	const char *text = json_get_text(object, key);

	if (text && *text)
		buf_printf(&telling->words, "%s%s%s", telling->words.size ? before : "",
			   page_fit(telling->arena, span_of(text), QUOTE_COLUMNS_MAX), after);
}

static void tell(struct telling *telling, const char *before, const char *key)
{
	tell_from(telling, telling->payload, before, key, "");
}

static void tell_duration(struct telling *telling)
{
	if (json_get(telling->payload, "durationMs"))
		buf_printf(&telling->words, " in %s",
			   duration_format(telling->arena,
					   json_get_int(telling->payload, "durationMs")));
}

static void tell_request(struct telling *telling)
{
	tell(telling, "", "tool");
	tell(telling, ": ", "summary");
}

/* The rule stands before anything that an agent may have had a hand in. */
static void tell_decision(struct telling *telling)
{
	struct json_object *observed = json_get(telling->payload, "observed");
	size_t count = json_object_is_type(observed, json_type_array)
			       ? json_object_array_length(observed)
			       : 0;

	tell(telling, "", "tool");
	tell(telling, ", by rule ", "rule");
	tell(telling, ", approval ", "approval");
	for (size_t i = 0; i < count; i++) {
		struct json_object *note = json_object_array_get_idx(observed, i);

		tell_from(telling, note, " (observed: rule ", "rule", "");
		tell_from(telling, note, " would ", "would", ")");
	}
	tell(telling, ": ", "reason");
}

static void tell_success(struct telling *telling)
{
	tell(telling, "", "tool");
	tell_duration(telling);
	tell(telling, ": ", "summary");
}

static void tell_failure(struct telling *telling)
{
	tell(telling, "", "tool");
	tell_from(telling, telling->payload, " (", "code", ")");
	tell(telling, ": ", "message");
}

static void tell_approval(struct telling *telling)
{
	struct arena *arena = telling->arena;
	struct approval approval = { 0 };

	table_assign(arena, &approval_table, &approval, telling->payload);
	if (!approval.kind || !approval.status || !approval.payload)
		return;
	tell(telling, "", "id");
	if (approval_state(&approval) != APPROVAL_PENDING) {
		buf_printf(&telling->words, " %s", story_resolution(arena, &approval));
		return;
	}
	tell_from(telling, telling->payload, ", ", "risk", " risk");
	buf_printf(&telling->words, ": %s",
		   page_fit(arena, span_of(approval_gist(arena, &approval)), QUOTE_COLUMNS_MAX));
}

static void tell_program(struct telling *telling)
{
	tell(telling, "", "program");
}

/* A run's own end names its outcome. That of a program which a tool started does not. */
static void tell_end(struct telling *telling)
{
	struct json_object *payload = telling->payload;
	const char *outcome = json_get_text(payload, "outcome");
	int64_t signal = json_get_int(payload, "signal");

	if (!outcome && json_object_get_boolean(json_get(payload, "timedOut")))
		outcome = outcome_name(OUTCOME_TIMED_OUT);
	outcome = outcome ?: outcome_name(signal ? OUTCOME_SIGNALLED : OUTCOME_EXITED);
	buf_puts(&telling->words,
		 story_end(telling->arena, outcome, json_get_int(payload, "exitCode"), signal));
	tell_duration(telling);
}

static void tell_denial(struct telling *telling)
{
	buf_puts(&telling->words, "by the shell's rule");
	tell(telling, " ", "rule");
	tell(telling, ": ", "message");
}

static void tell_other(struct telling *telling)
{
	struct json_object *payload = telling->payload;
	const char *message = json_get_text(payload, "message");
	const char *label = json_get_text(payload, "label");

	if (message)
		buf_puts(&telling->words, message);
	else if (strcmp(telling->event->source, "expert") == 0)
		buf_printf(&telling->words, "by %s", telling->event->actor_id);
	else if (label)
		buf_printf(&telling->words, "%s, %s", label,
			   size_format(telling->arena, json_get_int(payload, "size")));
	else if (json_get(payload, "confinement"))
		buf_puts(&telling->words, "the cage is ready");
	else if (json_get(payload, "outcome"))
		tell_end(telling);
}

static const struct teller {
	const char *type;
	void (*tell)(struct telling *telling);
	enum tone tone;
} tellers[] = {
	{ "tool.requested", tell_request, TONE_STRONG },
	{ "tool.allowed", tell_decision },
	{ "tool.held", tell_decision, TONE_WARNING },
	{ "tool.blocked", tell_decision, TONE_BAD },
	{ "tool.started", tell_request },
	{ "tool.succeeded", tell_success },
	{ "tool.failed", tell_failure, TONE_BAD },
	{ EVENT_REQUESTED, tell_approval, TONE_WARNING },
	{ EVENT_RESOLVED, tell_approval, TONE_STRONG },
	{ "sandbox.exec.started", tell_program },
	{ "sandbox.exec.finished", tell_end },
	{ "sandbox.exec.denied", tell_denial, TONE_BAD },
};

static struct teller find_teller(const struct telling *telling)
{
	array_each(teller, tellers)
		if (strcmp(teller->type, telling->event->type) == 0)
			return *teller;
	return (struct teller){ .tell = tell_other,
				.tone = json_get(telling->payload, "message") ? TONE_WARNING
									      : TONE_PLAIN };
}

static void release_telling(struct telling *telling)
{
	release_json(&telling->payload);
	release_buf(&telling->words);
}

int timeline_print_event(void *run, struct arena *arena, const struct event *event,
			 struct error *err __attribute__((unused)))
{
	scoped(telling) struct telling telling = { arena, event, event_payload(event) };
	int64_t ms = event->created_at - ((const struct run *)run)->created_at;
	const char *restore = json_get_text(telling.payload, "restore");
	struct teller teller = find_teller(&telling);

	teller.tell(&telling);
	int margin = page_put(TONE_FAINT, arena_printf(arena, "%9.3f s  ", (double)ms / 1000));
	if (!telling.words.size) {
		page_put(teller.tone, event->type);
		putchar('\n');
		return 0;
	}
	page_cell(teller.tone, event->type, TYPE_WIDTH);
	page_prose(TONE_PLAIN, telling.words.data, margin + TYPE_WIDTH + 2);

	/* Unbroken, so that it can be pasted. */
	if (restore)
		printf("%*s  to restore: %s\n", margin, "", text_visible(arena, restore));
	return 0;
}
