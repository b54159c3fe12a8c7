#include "store/events.h"

#include "base/scoped.h"
#include "base/units.h"

enum {
	PAGE_EVENTS = 128
};

struct events {
	LIST_OF(struct event);
};

/* Their order is part of the chain's formula. */
static const struct column columns[] = {
	{ COLUMN(event, prev_hash), "prevHash", COLUMN_TEXT },
	{ COLUMN(event, id), "id", COLUMN_TEXT },
	{ COLUMN(event, run_id), "runId", COLUMN_TEXT },
	{ COLUMN(event, seq), "seq", COLUMN_INT },
	{ COLUMN(event, type), "type", COLUMN_TEXT },
	{ COLUMN(event, source), "source", COLUMN_TEXT },
	{ COLUMN(event, actor_type), NULL, COLUMN_TEXT },
	{ COLUMN(event, actor_id), NULL, COLUMN_TEXT },
	{ COLUMN(event, correlation_id), "correlationId", COLUMN_TEXT },
	{ COLUMN(event, created_at), "createdAt", COLUMN_TIME },
	{ COLUMN(event, payload), "payload", COLUMN_JSON },
	{ COLUMN(event, hash), "hash", COLUMN_TEXT },
	{ 0 },
};

static const struct table event_table = { "events", sizeof(struct event), columns };

static void add_netstring(struct digester *digester, struct span bytes)
{
	digester_add(digester, span_of(digits_of((int64_t)bytes.size).text));
	digester_add(digester, span_of(":"));
	digester_add(digester, bytes);
	digester_add(digester, span_of(","));
}

struct digest event_digest(const struct event *event)
{
	struct digester digester;

	digester_start(&digester);
	table_each(column, &event_table) {
		struct value value = column_value(column, event);
		struct digits digits = digits_of(value.number);

		if (value.type == VALUE_INT)
			value = value_text(digits.text);
		if (column->offset != offsetof(struct event, hash))
			add_netstring(&digester, value.bytes);
	}
	return digester_finish(&digester);
}

struct json_object *event_payload(const struct event *event)
{
	struct json_object *payload;
	struct error malformed;

	return json_decode(span_of(event->payload), &payload, &malformed) < 0 ? NULL : payload;
}

struct json_object *event_json(const struct event *event)
{
	struct json_object *object = table_json(&event_table, event);
	struct json_object *actor = json_new_object();

	json_set_text(actor, "type", event->actor_type);
	json_set_text(actor, "id", event->actor_id);
	json_set(object, "actor", actor);
	return object;
}

int events_insert(struct store *store, const struct event *event, struct error *err)
{
	return table_insert(store, &event_table, event, err);
}

static int select_events(struct store *store, struct arena *arena, const char *clause,
			 struct values params, struct events *out, struct error *err)
{
	void *rows;

	if (table_select(store, arena, &event_table, clause, params, &rows, &out->count, err) < 0)
		return -1;
	out->items = rows;
	out->room = out->count;
	return 0;
}

int events_have(struct store *store, const char *run_id, const char *id, struct error *err)
{
	scoped(arena) struct arena arena = { 0 };
	struct events found;

	if (select_events(store, &arena, "WHERE run_id = $1 AND id = $2 ORDER BY seq DESC LIMIT 1",
			  VALUES(value_text(run_id), value_text(id)), &found, err) < 0)
		return -1;
	return (int)found.count;
}

int events_walk(struct store *store, const char *run_id, int64_t after, int64_t until,
		struct event_visitor visitor, struct error *err)
{
	for (;;) {
		scoped(arena) struct arena arena = { 0 };
		struct events page;

		if (select_events(
			    store, &arena,
			    "WHERE run_id = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4",
			    VALUES(value_text(run_id), value_int(after), value_int(until),
				   value_int(PAGE_EVENTS)),
			    &page, err) < 0)
			return -1;
		list_each(event, &page) {
			if (visitor.visit(visitor.context, &arena, event, err) < 0)
				return -1;
			after = event->seq;
		}
		if (page.count < PAGE_EVENTS)
			return 0;
	}
}

int events_detail(struct store *store, const char *run_id, int64_t after, const char *type,
		  const char *key, struct json_object **out, struct error *err)
{
	scoped(arena) struct arena arena = { 0 };
	scoped(json) struct json_object *payload = NULL;
	struct events found;

	if (select_events(store, &arena,
			  "WHERE run_id = $1 AND seq > $2 AND type = $3 ORDER BY seq LIMIT 1",
			  VALUES(value_text(run_id), value_int(after), value_text(type)), &found,
			  err) < 0)
		return -1;
	if (found.count)
		payload = event_payload(found.items);
	*out = json_object_get(json_get(payload, key));
	return 0;
}
