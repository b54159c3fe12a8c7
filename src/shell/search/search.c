#include "shell/search/search.h"

#include <stdlib.h>
#include <string.h>

#include "base/scoped.h"
#include "base/text.h"
#include "shell/lines.h"
#include "shell/search/scan.h"

enum {
	STUCK_MAX = 8 /* files in which the regex may hit its limits before the search ends */
};

#define WALK_SCHEMA(required, ...)                                                                 \
	LISTING_SCHEMA(required, "path"                                                            \
		       : { "type" : "string" }, "glob"                                             \
		       : { "type" : "string", "maxLength" : 1024 }, "ignored"                      \
		       : { "type" : "boolean" }, "exclude"                                         \
		       : { "type" : "array", "items" : { "type" : "string" } }, ##__VA_ARGS__)

struct search {
	struct scanner scanners[CREW_MAX];
	struct buf stuck; /* their places */
	size_t stuck_count;
};

static struct json_object *describe_match(struct span text, size_t path_size)
{
	scoped(arena) struct arena arena = { 0 };
	struct json_object *match = json_new_object();
	struct strings before = { 0 }, after = { 0 }, *context = &before;

	struct strings lines =
		strings_split(&arena, arena_copy(&arena, text.data, text.size), '\n');

	json_set_text(match, "path", arena_copy(&arena, text.data, path_size));
	list_each(line, &lines) {
		char *mark;
		int64_t number = strtoll(*line + path_size + 1, &mark, 10);

		if (*mark == '-') {
			list_add(&arena, context, mark + 1);
			continue;
		}
		json_set_int(match, "line", number);
		json_set_text(match, "text", mark + 1);
		context = &after;
	}
	if (before.count)
		json_set(match, "before", json_texts(&before));
	if (after.count)
		json_set(match, "after", json_texts(&after));
	return match;
}

static void visit_file(void *context, const struct visit *visit)
{
	struct search *search = context;

	scan_file(&search->scanners[visit->hand->number], visit);
}

static void collect_matches(void *context, struct span items, struct listing *listing)
{
	struct search *search = context;

	for (struct item item; items.size && !listing->truncated;
	     items = span_from(items, sizeof(item) + item.size)) {
		memcpy(&item, items.data, sizeof(item));
		struct span text = { items.data + sizeof(item), item.size };

		if (item.is_stuck) {
			buf_printf(&search->stuck, "%s%.*s", search->stuck.size ? ", " : "",
				   (int)text.size, text.data);
			listing->truncated = ++search->stuck_count == STUCK_MAX;
			continue;
		}
		struct span lines = span_from(
			text, text_starts(text.data, ITEM_SEPARATOR) ? strlen(ITEM_SEPARATOR) : 0);

		if (listing_add(listing, listing->count ? text : lines) == ITEM_SHOWN)
			listing_show(listing, describe_match(lines, item.path_size));
	}
}

/* Why a pattern that found nothing may not mean what its writer thinks, or NULL. */
static const char *hint(const char *pattern, bool is_regex)
{
	if (is_regex)
		return strstr(pattern, "\\n") ? "A match never spans lines." : NULL;
	return strpbrk(pattern, "|\\^") || strstr(pattern, ".*")
		       ? "The pattern was taken literally; set `regex` if it is a regular expression."
		       : NULL;
}

static int handle_search(struct request *request, struct error *err)
{
	struct span text = json_get_span(request->args, "pattern");
	bool is_regex = json_get_bool(request->args, "regex");
	scoped(pattern) struct pattern pattern = { 0 };

	if (strlen(text.data) < text.size)
		return fail(err, ERR_INVALID,
			    "the pattern holds a NUL byte, as only binary files do");
	if (pattern_compile(text.data, is_regex, json_get_bool(request->args, "ignoreCase"),
			    &pattern, err) < 0)
		return -1;
	struct listing listing = listing_start(request, "matches");
	struct search search = { 0 };

	array_each(scanner, search.scanners)
		*scanner =
			(struct scanner){ &pattern, (size_t)json_get_int(request->args, "context"),
					  listing.bytes_max };
	int result = tree_walk(
		&listing, &(struct visitor){ &search, true, visit_file, collect_matches }, err);

	if (search.stuck.size)
		listing_note(&listing,
			     "The regex hit its limits at %s, and the rest of %s was not "
			     "searched. Simplify it: nested repeats cost the most.",
			     search.stuck.data,
			     search.stuck_count > 1 ? "those files" : "that file");
	else if (!listing.count && !listing.truncated && hint(text.data, is_regex))
		listing_note(&listing, "%s", hint(text.data, is_regex));
	listing_finish(&listing);
	array_each(scanner, search.scanners)
		release_scanner(scanner);
	release_buf(&search.stuck);
	return result;
}

static void visit_name(void *context __attribute__((unused)), const struct visit *visit)
{
	visit_show(visit, &visit->haul->items);
	buf_putc(&visit->haul->items, '\n');
}

static void collect_names(void *context __attribute__((unused)), struct span items,
			  struct listing *listing)
{
	scoped(arena) struct arena arena = { 0 };

	while (items.size && !listing->truncated) {
		struct span name = line_take(&items);

		if (listing_add(listing, (struct span){ name.data, name.size + 1 }) == ITEM_SHOWN)
			listing_show(listing, json_text(arena_copy(&arena, name.data, name.size)));
	}
}

static int handle_find(struct request *request, struct error *err)
{
	struct listing listing = listing_start(request, "paths");
	int result = tree_walk(&listing,
			       &(struct visitor){ NULL, false, visit_name, collect_names }, err);

	listing_finish(&listing);
	return result;
}

// clang-format off
static const struct operation search_operation = {
	"search",
	WALK_SCHEMA("[\"pattern\"]",
		"pattern": { "type": "string", "minLength": 1, "maxLength": 8192 },
		"regex": { "type": "boolean" },
		"ignoreCase": { "type": "boolean" },
		"context": { "type": "integer", "minimum": 0, "maximum": 100 }),
	handle_search,
};
// clang-format on

static const struct operation find_operation = { "find", WALK_SCHEMA("[]"), handle_find };

const struct operation *const search_operations[] = { &search_operation, &find_operation, NULL };
