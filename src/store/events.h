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

struct events {
	LIST_OF(struct event);
};

/* What the hash must be: it covers every other column, as stored. */
struct digest event_digest(const struct event *event);

struct json_object *event_json(const struct event *event);

int events_insert(struct store *store, const struct event *event, struct error *err);

/* The next few events after a seq, in order. None means that there are no more. */
int events_after(struct store *store, struct arena *arena, const char *run_id, int64_t seq,
		 struct events *out, struct error *err);

/* The member of the payload of a run's first event of a type. *out is NULL if there is none. */
int events_detail(struct store *store, const char *run_id, const char *type, const char *key,
		  struct json_object **out, struct error *err);
