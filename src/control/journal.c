#include "control/journal.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"

#define JOURNAL_DIR "journal"

/* A line has these, with tabs between them. None can hold a tab or a newline. */
enum field {
	FIELD_ID,
	FIELD_AT,
	FIELD_TYPE,
	FIELD_CALL,
	FIELD_SOURCE,
	FIELD_ACTOR_TYPE,
	FIELD_ACTOR_ID,
	FIELD_STATUS,
	FIELD_PAYLOAD,
	FIELD_COUNT,
};

enum {
	JOURNAL_MAX = 256 << 20
};

static const char *name_of(struct arena *arena, const char *run_id)
{
	return path_join(arena, JOURNAL_DIR, path_name(run_id));
}

int jotting_enter(const struct jotting *jotting, struct ledger *ledger, struct error *err)
{
	const struct entry *entry = &jotting->entry;
	enum status now = status_find(ledger->run.status);

	/* Only the record itself may change the run's row. */
	json_object_object_del(jotting->payload, "run");
	if (now != STATUS_PAUSED && status_may_move(now, entry->status))
		json_set_text(event_changes(entry->type, jotting->payload), "status",
			      status_name(entry->status));
	ledger->call_id = entry->call_id;
	int result = ledger_append_as(ledger, jotting->id.text, jotting->at, entry->origin,
				      entry->type, jotting->payload, err);
	ledger->call_id = NULL;
	return result;
}

void jotting_encode(const struct jotting *jotting, struct buf *lines)
{
	const struct entry *entry = &jotting->entry;
	struct digits at = digits_of(jotting->at);
	const char *fields[FIELD_COUNT] = {
		[FIELD_ID] = jotting->id.text,
		[FIELD_AT] = at.text,
		[FIELD_TYPE] = entry->type,
		[FIELD_CALL] = entry->call_id,
		[FIELD_SOURCE] = entry->origin.source,
		[FIELD_ACTOR_TYPE] = entry->origin.actor_type,
		[FIELD_ACTOR_ID] = entry->origin.actor_id,
		[FIELD_STATUS] = status_name(entry->status),
		[FIELD_PAYLOAD] = json_encode(jotting->payload).data,
	};

	for (enum field field = 0; field < FIELD_COUNT; field++) {
		buf_puts(lines, fields[field]);
		buf_putc(lines, field == FIELD_PAYLOAD ? '\n' : '\t');
	}
}

bool jotting_decode(struct arena *arena, const char *line, struct jotting *out)
{
	struct strings fields = strings_split(arena, line, '\t');
	const char *const *field = fields.items;
	struct error cut;

	if (fields.count != FIELD_COUNT || strlen(field[FIELD_ID]) >= sizeof(out->id.text))
		return false;
	*out = (struct jotting){
		{ field[FIELD_TYPE],
		  field[FIELD_CALL],
		  { field[FIELD_SOURCE], field[FIELD_ACTOR_TYPE], field[FIELD_ACTOR_ID] },
		  status_find(field[FIELD_STATUS]) },
		.at = strtoll(field[FIELD_AT], NULL, 10),
	};
	memcpy(out->id.text, field[FIELD_ID], strlen(field[FIELD_ID]));
	return json_decode(span_of(field[FIELD_PAYLOAD]), &out->payload, &cut) == 0 &&
	       json_object_is_type(out->payload, json_type_object);
}

void release_jotting(struct jotting *jotting)
{
	release_json(&jotting->payload);
}

int journal_create(struct store *store, const char *run_id, struct error *err)
{
	scoped(fd) int dir = dir_ensure(store_dir(store), JOURNAL_DIR);
	int fd = dir < 0 ? -1
			 : openat(dir, run_id, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC,
				  0600);

	return fd < 0 ? fail_store(store, err) : fd;
}

bool journal_is_empty(struct store *store, const char *run_id)
{
	scoped(arena) struct arena arena = { 0 };
	struct stat st;

	return fstatat(store_dir(store), name_of(&arena, run_id), &st, 0) < 0 || !st.st_size;
}

int journal_replay(struct ledger *ledger, struct error *err)
{
	struct arena *arena = &ledger->arena;
	const char *run_id = ledger->run.id;
	struct span text;

	if (journal_is_empty(ledger->store, run_id))
		return 0;
	if (file_read(arena, store_dir(ledger->store), name_of(arena, run_id), JOURNAL_MAX, &text,
		      err) < 0)
		return -1;
	struct strings lines = strings_split(arena, text.data, '\n');

	list_each(line, &lines) {
		scoped(jotting) struct jotting jotting = { 0 };
		bool is_whole = jotting_decode(arena, *line, &jotting);
		/* A transaction takes all of the journal, so its first line tells for the rest. */
		int is_known = is_whole && line == lines.items
				       ? events_have(ledger->store, run_id, jotting.id.text, err)
				       : 0;

		if (is_known)
			return is_known < 0 ? -1 : 0;
		if (is_whole && jotting_enter(&jotting, ledger, err) < 0)
			return -1;
	}
	return 0;
}

void journal_remove(struct store *store, const char *run_id)
{
	scoped(arena) struct arena arena = { 0 };

	unlinkat(store_dir(store), name_of(&arena, run_id), 0);
}
