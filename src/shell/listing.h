/*
 * The reply of dir_list, find and search: every item as text in the body, and the first few as
 * JSON too. One thread at a time may use a listing.
 *
 *	if (listing_add(&listing, line) == ITEM_SHOWN)
 *		listing_show(&listing, json_text(path));
 */
#pragma once

#include "shell/request.h"

/* The schema of an operation that lists: LISTING_SCHEMA("[\"glob\"]", "glob": {...}, ...). */
#define LISTING_SCHEMA(required, ...)                                                              \
	"{\"type\":\"object\",\"additionalProperties\":false,\"required\":" required               \
	",\"properties\":{" LISTING_CAPS "," #__VA_ARGS__ "}}"

#define LISTING_CAPS                                                                               \
	"\"maxItems\":{\"type\":\"integer\",\"minimum\":1,\"maximum\":100000},"                    \
	"\"maxShownBytes\":{\"type\":\"integer\",\"minimum\":1,\"maximum\":1048576},"              \
	"\"maxBytes\":{\"type\":\"integer\",\"minimum\":1,\"maximum\":67108864}"

struct listing {
	struct request *request;
	struct json_object *items, *notes; /* the result's own */
	size_t items_max, shown_max, bytes_max;
	size_t count, shown_bytes;
	bool truncated; /* there are more items than the body holds; a caller may set it too */
};

enum item_fate {
	ITEM_DROPPED, /* the body is full, and stays so: stop looking */
	ITEM_KEPT,
	ITEM_SHOWN, /* kept, and to be given to listing_show() next */
};

/* Reads the request's caps. key names the result's array. */
struct listing listing_start(struct request *request, const char *key);

/* text is one item: whole lines of valid UTF-8, each with its newline. */
enum item_fate listing_add(struct listing *listing, struct span text);

/* Takes over the item. */
void listing_show(struct listing *listing, struct json_object *item);

/* A sentence on something that was left out. */
PRINTF_LIKE(2) void listing_note(struct listing *listing, const char *format, ...);

/* Completes the result. */
void listing_finish(struct listing *listing);
