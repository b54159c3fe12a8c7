#include "shell/listing.h"

#include <stdarg.h>
#include <stdio.h>

enum {
	DEFAULT_ITEMS = 1000,
	DEFAULT_SHOWN_BYTES = 64 << 10,
	DEFAULT_BYTES = 8 << 20,
};

struct listing listing_start(struct request *request, const char *key)
{
	struct listing listing = {
		.request = request,
		.items = json_new_array(),
		.notes = json_new_array(),
		.items_max = (size_t)(json_get_int(request->args, "maxItems") ?: DEFAULT_ITEMS),
		.shown_max = (size_t)(json_get_int(request->args, "maxShownBytes")
					      ?: DEFAULT_SHOWN_BYTES),
		.bytes_max = (size_t)(json_get_int(request->args, "maxBytes") ?: DEFAULT_BYTES),
	};

	json_set(request->result, key, listing.items);
	json_set(request->result, "notes", listing.notes);
	return listing;
}

enum item_fate listing_add(struct listing *listing, struct span text)
{
	struct buf *body = &listing->request->body;
	bool are_all_shown = listing->shown_bytes == body->size;

	if (listing->truncated || text.size > listing->bytes_max - body->size) {
		listing->truncated = true;
		return ITEM_DROPPED;
	}
	buf_add(body, text.data, text.size);
	if (++listing->count > listing->items_max || !are_all_shown ||
	    body->size > listing->shown_max)
		return ITEM_KEPT;
	listing->shown_bytes = body->size;
	return ITEM_SHOWN;
}

void listing_show(struct listing *listing, struct json_object *item)
{
	json_push(listing->items, item);
}

void listing_note(struct listing *listing, const char *format, ...)
{
	char note[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(note, sizeof(note), format, args);
	va_end(args);
	json_push(listing->notes, json_text(note));
}

void listing_finish(struct listing *listing)
{
	struct json_object *result = listing->request->result;

	json_set_int(result, "count", (int64_t)listing->count);
	json_set_int(result, "shownBytes", (int64_t)listing->shown_bytes);
	json_set_bool(result, "truncated", listing->truncated);
}
