/* The table of events. The database refuses to change one, or to delete one whose run remains. */
#pragma once

#include "codec/digest.h"
#include "store/table.h"

struct event {
	const char *prev_hash;
	const char *id, *run_id;
	int64_t seq; /* from 1, without gaps */
	const char *type, *source, *actor_type, *actor_id, *correlation_id;
	int64_t created_at;
	const char *payload;
	const char *hash;
};

/* What the hash must be: it covers every other column, as stored. */
struct digest event_digest(const struct event *event);

/* NULL if it is not JSON. */
struct json_object *event_payload(const struct event *event);

struct json_object *event_json(const struct event *event);

int events_insert(struct store *store, const struct event *event, struct error *err);

/* Returns 1 if the run has an event of that id, 0 if not, or -1. */
int events_have(struct store *store, const char *run_id, const char *id, struct error *err);

struct event_visitor {
	int (*visit)(void *context, struct arena *arena, const struct event *event,
		     struct error *err);
	void *context;
};

/* Visits the events with after < seq <= until, in order, holding only a few in memory. */
int events_walk(struct store *store, const char *run_id, int64_t after, int64_t until,
		struct event_visitor visitor, struct error *err);

/*
 * A member of the payload of the first event of a type with seq > after, or NULL. It reads every
 * event up to that one.
 */
int events_detail(struct store *store, const char *run_id, int64_t after, const char *type,
		  const char *key, struct json_object **out, struct error *err);
