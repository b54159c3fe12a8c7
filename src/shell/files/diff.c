/*
 * Myers' greedy search for the shortest edit, in rounds. A round that has not reached the end
 * after ROUND_EDITS edits keeps its furthest path, and the next starts there. So time is linear
 * and memory is fixed, and only very large diffs can be longer than they need be.
 */
#include "shell/files/diff.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/quote.h"
#include "base/scoped.h"
#include "shell/lines.h"

enum {
	CONTEXT = 3,
	SPAN_MAX = 24 << 20,
	LINES_MAX = 1000 * 1000,
	ROUND_EDITS = 1024,
	ROUNDS_MAX = 100, /* after these, all that is left counts as changed */
};

struct line {
	const char *data;
	uint32_t size;
	uint32_t hash : 31;
	bool is_kept : 1;
};

struct side {
	struct line *lines;
	int count;
};

/* So many lines of the old side and of the new lie before it. */
struct point {
	int old, new;
};

struct diff {
	struct side old, new;
	size_t skipped; /* equal lines before both sides */
	int trailing;	/* equal lines that end both sides */
	int *reach;	/* see reach_at() */
};

static bool starts_line(struct span text, size_t at)
{
	return at == 0 || text.data[at - 1] == '\n';
}

/* Drops the equal lines at both ends, but for the context. */
static void trim(struct diff *diff, struct span *old, struct span *new)
{
	size_t shared = MIN(old->size, new->size), head = 0, tail = 0;

	while (head < shared && old->data[head] == new->data[head])
		head++;
	while (!starts_line(*old, head))
		head--;
	while (head + tail < shared &&
	       old->data[old->size - 1 - tail] == new->data[new->size - 1 - tail])
		tail++;

	/* The tail's first line may be equal only in part. */
	struct span context = { old->data + old->size - tail, tail };
	context.size = lines_size(context, CONTEXT + 1);
	diff->trailing = tail ? (int)lines_count(context) - 1 : 0;
	tail -= context.size;

	size_t skipped = newlines_count((struct span){ old->data, head });
	diff->skipped = skipped - MIN(skipped, CONTEXT);
	head = lines_size(*old, diff->skipped);
	*old = (struct span){ old->data + head, old->size - head - tail };
	*new = (struct span){ new->data + head, new->size - head - tail };
}

static bool split(struct arena *arena, struct span text, struct side *out)
{
	size_t count = lines_count(text);

	if (text.size > SPAN_MAX || count > LINES_MAX)
		return false;
	*out = (struct side){ arena_alloc(arena, count * sizeof(*out->lines)), (int)count };
	for (size_t i = 0; i < count; i++) {
		size_t size = lines_size(text, 1);
		uint32_t hash = 0;

		for (size_t at = 0; at < size; at++)
			hash = hash * 31 + (unsigned char)text.data[at];
		out->lines[i] = (struct line){ text.data, (uint32_t)size, hash & INT32_MAX, false };
		text = (struct span){ text.data + size, text.size - size };
	}
	return true;
}

static bool lines_match(const struct diff *diff, struct point at)
{
	if (at.old >= diff->old.count || at.new >= diff->new.count)
		return false;
	const struct line *old = &diff->old.lines[at.old], *new = &diff->new.lines[at.new];
	return old->hash == new->hash &&
	       old->size == new->size &&memcmp(old->data, new->data, old->size) == 0;
}

/* How far into the old side so many edits lead if so many of them are deletions, or -1. */
static int *reach_at(const struct diff *diff, int edits, int deletions)
{
	return &diff->reach[edits * (edits + 1) / 2 + deletions];
}

static struct point point_at(struct point start, int edits, int deletions, int old)
{
	return (struct point){ old, start.new + (old - start.old) + edits - 2 * deletions };
}

/* Where such a path stands right after its last edit, or -1 if there is no such path. */
static int after_edit(const struct diff *diff, struct point start, int edits, int deletions,
		      bool *is_deletion)
{
	if (!edits)
		return start.old;
	int deleting = deletions ? *reach_at(diff, edits - 1, deletions - 1) : -1;
	int inserting = deletions < edits ? *reach_at(diff, edits - 1, deletions) : -1;

	deleting = deleting < 0 || deleting == diff->old.count ? -1 : deleting + 1;
	if (point_at(start, edits, deletions, inserting).new > diff->new.count)
		inserting = -1;
	*is_deletion = deleting > inserting;
	return MAX(deleting, inserting);
}

static void keep_path(struct diff *diff, struct point start, int edits, int deletions)
{
	for (bool is_deletion = false; edits >= 0; edits--, deletions -= is_deletion) {
		int old = after_edit(diff, start, edits, deletions, &is_deletion);

		for (; old < *reach_at(diff, edits, deletions); old++) {
			diff->old.lines[old].is_kept = true;
			diff->new.lines[point_at(start, edits, deletions, old).new].is_kept = true;
		}
	}
}

/* Marks the lines that one round keeps, and returns where it got to. */
static struct point search(struct diff *diff, struct point start)
{
	struct point best = { -1, -1 };
	int best_edits = 0, best_deletions = 0, total = diff->old.count + diff->new.count;
	bool is_deletion;

	for (int edits = 0; edits <= ROUND_EDITS && best.old + best.new < total; edits++) {
		for (int deletions = 0; deletions <= edits; deletions++) {
			int old = after_edit(diff, start, edits, deletions, &is_deletion);
			struct point at = point_at(start, edits, deletions, old);

			while (old >= 0 && lines_match(diff, at))
				at = (struct point){ at.old + 1, at.new + 1 };
			*reach_at(diff, edits, deletions) = at.old;
			if (old >= 0 && at.old + at.new > best.old + best.new) {
				best = at;
				best_edits = edits;
				best_deletions = deletions;
			}
		}
	}
	keep_path(diff, start, best_edits, best_deletions);
	return best;
}

static void mark_kept(struct arena *arena, struct diff *diff)
{
	size_t rows = (size_t)MIN(diff->old.count + diff->new.count, ROUND_EDITS) + 1;
	struct point at = { 0 };

	/* Out of the search, which could move a change past them: patch(1) wants them after it. */
	diff->old.count -= diff->trailing;
	diff->new.count -= diff->trailing;
	diff->reach = arena_alloc(arena, rows * (rows + 1) / 2 * sizeof(*diff->reach));
	for (int round = 0;
	     round < ROUNDS_MAX && at.old < diff->old.count && at.new < diff->new.count; round++)
		at = search(diff, at);
	for (int i = 0; i < diff->trailing; i++) {
		diff->old.lines[diff->old.count++].is_kept = true;
		diff->new.lines[diff->new.count++].is_kept = true;
	}
}

static int skip_changed(const struct side *side, int at)
{
	while (at < side->count && !side->lines[at].is_kept)
		at++;
	return at;
}

/* How many kept lines follow, on both sides. */
static int count_kept(const struct diff *diff, struct point at)
{
	int count = 0, most = MIN(diff->old.count - at.old, diff->new.count - at.new);

	while (count < most && diff->old.lines[at.old + count].is_kept &&
	       diff->new.lines[at.new + count].is_kept)
		count++;
	return count;
}

static struct point moved(struct point at, int lines)
{
	return (struct point){ at.old + lines, at.new + lines };
}

static bool is_end(const struct diff *diff, struct point at)
{
	return at.old == diff->old.count && at.new == diff->new.count;
}

static void write_line(struct buf *out, char sign, const struct line *line)
{
	buf_putc(out, sign);
	buf_add(out, line->data, line->size);
	if (line->data[line->size - 1] != '\n')
		buf_puts(out, "\n\\ No newline at end of file\n");
}

/* An empty range is named by the line before it. */
static void write_range(struct buf *out, char sign, size_t skipped, int from, int to)
{
	buf_printf(out, " %c%zu", sign, skipped + (size_t)from + (to > from));
	if (to - from != 1)
		buf_printf(out, ",%d", to - from);
}

static void write_hunk(struct buf *out, const struct diff *diff, struct point at, struct point end)
{
	buf_puts(out, "@@");
	write_range(out, '-', diff->skipped, at.old, end.old);
	write_range(out, '+', diff->skipped, at.new, end.new);
	buf_puts(out, " @@\n");
	while (at.old < end.old || at.new < end.new) {
		if (at.old < end.old && !diff->old.lines[at.old].is_kept) {
			write_line(out, '-', &diff->old.lines[at.old++]);
		} else if (!diff->new.lines[at.new].is_kept) {
			write_line(out, '+', &diff->new.lines[at.new ++]);
		} else {
			write_line(out, ' ', &diff->old.lines[at.old]);
			at = moved(at, 1);
		}
	}
}

static void write_hunks(struct buf *out, const struct diff *diff)
{
	int kept = count_kept(diff, (struct point){ 0 });

	for (struct point at = { kept, kept }; !is_end(diff, at);) {
		struct point start = moved(at, -MIN(kept, CONTEXT)), end;

		do {
			end = (struct point){ skip_changed(&diff->old, at.old),
					      skip_changed(&diff->new, at.new) };
			kept = count_kept(diff, end);
			at = moved(end, kept);
		} while (kept <= 2 * CONTEXT && !is_end(diff, at));
		write_hunk(out, diff, start, moved(end, MIN(kept, CONTEXT)));
	}
}

static void write_names(struct arena *arena, struct buf *out, const char *name, bool is_new,
			bool is_empty)
{
	const char *a = path_quote(arena, arena_printf(arena, "a/%s", name));
	const char *b = path_quote(arena, arena_printf(arena, "b/%s", name));
	/* Without a tab, the name would end at its first space. */
	const char *end = strchr(name, ' ') ? "\t" : "";

	if (is_new && is_empty)
		buf_printf(out, "diff --git %s %s\nnew file mode 100644\n", a, b);
	buf_printf(out, "--- %s%s\n+++ %s%s\n", is_new ? "/dev/null" : a, is_new ? "" : end, b,
		   end);
}

bool diff_write(struct buf *out, const char *name, const struct span *old, struct span new)
{
	scoped(arena) struct arena arena = { 0 };
	struct span before = old ? *old : span_of("");

	if (old && before.size == new.size &&memcmp(before.data, new.data, new.size) == 0)
		return true;
	struct diff diff = { 0 };
	trim(&diff, &before, &new);
	if (!split(&arena, before, &diff.old) || !split(&arena, new, &diff.new))
		return false;
	mark_kept(&arena, &diff);
	write_names(&arena, out, name, !old, !new.size);
	write_hunks(out, &diff);
	return true;
}
