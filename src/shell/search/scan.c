#include "shell/search/scan.h"

#include <string.h>
#include <sys/param.h>

#include "base/scoped.h"
#include "base/text.h"
#include "shell/lines.h"

enum {
	FIRST_READ = 32 << 10, /* most binary files give themselves away in it */
	READ = 128 << 10,
	/* A longer line is searched in pieces, which overlap by more than the longest pattern. */
	PIECE = 4 << 20,
	OVERLAP = 64 << 10,
	SHOWN_MAX = 500, /* of a line */
	SHOWN_BEFORE_MATCH = 150,
};

#define CUT "[...]"

struct scan {
	struct scanner *scanner;
	const struct visit *visit;
	struct haystack block;
	size_t line;	     /* the number of the next one */
	size_t last_shown;   /* likewise; 0 before the first */
	size_t before_count; /* lines in scanner->before */
	size_t after_owed;
	size_t item_at; /* in the haul */
	bool is_over, skips_line;
};

static bool is_stopped(const void *visit)
{
	return visit_is_stopped(visit);
}

static void add_text(struct haul *haul, struct span text)
{
	unsigned code;
	size_t from = 0;

	for (size_t at = 0, size; (at = ascii_end(text, at)) < text.size; at += size ?: 1) {
		if ((size = utf8_next(span_from(text, at), &code)))
			continue;
		buf_add(&haul->items, text.data + from, at - from);
		buf_printf(&haul->items, "\\x%02x", (unsigned char)text.data[at]);
		haul->tally.counts[OMIT_MALFORMED]++;
		from = at + 1;
	}
	buf_add(&haul->items, text.data + from, text.size - from);
}

static void add_cut(struct haul *haul)
{
	buf_puts(&haul->items, CUT);
	haul->tally.counts[OMIT_LINE_PARTS]++;
}

/* Adds "PATH:NUMBER" to the item. printf() would take longer than all the rest. */
static void add_place(struct scan *scan, size_t number, char mark)
{
	struct buf *out = &scan->visit->haul->items;
	char digits[24], *first = digits + sizeof(digits);

	for (; number; number /= 10)
		*--first = (char)('0' + number % 10);
	*--first = mark;
	buf_add(out, scan->scanner->path.data, scan->scanner->path.size);
	buf_add(out, first, (size_t)(digits + sizeof(digits) - first));
}

/* Brings the item's size up to the end of the haul. */
static void grow_item(struct scan *scan)
{
	struct haul *haul = scan->visit->haul;
	char *head = haul->items.data + scan->item_at;
	struct item item;

	memcpy(&item, head, sizeof(item));
	haul->text_size -= item.size;
	item.size = haul->items.size - scan->item_at - sizeof(item);
	haul->text_size += item.size;
	memcpy(head, &item, sizeof(item));
}

static void start_item(struct scan *scan, bool is_stuck)
{
	struct buf *out = &scan->visit->haul->items, *path = &scan->scanner->path;

	if (!path->size)
		visit_show(scan->visit, path);
	scan->item_at = out->size;
	buf_add(out, &(struct item){ 0, path->size, is_stuck }, sizeof(struct item));
}

/* focus is the offset that stays in view if the line is cut. */
static void add_line(struct scan *scan, size_t number, char mark, struct haystack line,
		     size_t focus)
{
	struct haul *haul = scan->visit->haul;
	size_t start = 0, end = line.text.size;

	if (end > SHOWN_MAX) {
		start = MIN(focus - MIN(focus, SHOWN_BEFORE_MATCH), end - SHOWN_MAX);
		end = utf8_boundary(line.text, start + SHOWN_MAX);
		start = utf8_boundary(line.text, start);
	}
	add_place(scan, number, mark);
	buf_putc(&haul->items, mark);
	if (start || line.lacks_start)
		add_cut(haul);
	add_text(haul, (struct span){ line.text.data + start, end - start });
	if (end < line.text.size || line.lacks_end)
		add_cut(haul);
	buf_putc(&haul->items, '\n');
	grow_item(scan);
	scan->last_shown = number;
}

/* Takes a line of context from a part of the block. */
static struct span take_context(const struct scan *scan, struct span *lines)
{
	bool is_piece = scan->block.lacks_start && lines->data == scan->block.text.data;
	struct span line = line_take(lines);

	return is_piece ? span_of(CUT) : line;
}

/* Keeps enough of the last lines to show them before a match, which may be in a later block. */
static void remember(struct scan *scan, struct span lines)
{
	struct buf *before = &scan->scanner->before;
	size_t start = lines.size;

	for (size_t count = 0; start && count < scan->scanner->context; count++)
		start = line_start(lines, start - 1);
	for (lines = span_from(lines, start); lines.size; scan->before_count++) {
		struct span line = take_context(scan, &lines);

		buf_add(before, line.data, MIN(line.size, SHOWN_MAX + 1));
		buf_puts(before, "\r\n");
	}
	struct span kept = buf_span(before);

	for (; scan->before_count > scan->scanner->context; scan->before_count--)
		line_take(&kept);
	buf_drop(before, before->size - kept.size);
}

/* Passes over whole lines that do not match. Those at the end of a file need no counting. */
static void pass(struct scan *scan, struct span lines, bool is_end)
{
	for (; scan->after_owed && lines.size; scan->after_owed--)
		add_line(scan, scan->line++, '-', (struct haystack){ take_context(scan, &lines) },
			 0);
	if (is_end)
		return;
	scan->line += newlines_count(lines);
	if (scan->scanner->context)
		remember(scan, lines);
}

static void add_match(struct scan *scan, struct haystack line, size_t focus)
{
	struct scanner *scanner = scan->scanner;
	struct span before = buf_span(&scanner->before);
	size_t number = scan->line - scan->before_count;

	start_item(scan, false);
	if (scanner->context && (!scan->last_shown || number > scan->last_shown + 1))
		buf_puts(&scan->visit->haul->items, ITEM_SEPARATOR);
	while (before.size)
		add_line(scan, number++, '-', (struct haystack){ line_take(&before) }, 0);
	add_line(scan, scan->line++, ':', line, focus);
	buf_cut(&scanner->before, 0);
	scan->before_count = 0;
	scan->after_owed = scanner->context;
}

static void give_up(struct scan *scan)
{
	struct haul *haul = scan->visit->haul;
	size_t text_size = haul->text_size;

	start_item(scan, true);
	add_place(scan, scan->line, ':');
	grow_item(scan);
	haul->text_size = text_size;
}

static bool has_enough(const struct scanner *scanner, const struct haul *haul)
{
	return haul->text_size > scanner->bytes_max + strlen(ITEM_SEPARATOR);
}

/* Returns whether any line of the block matched. */
static bool scan_block(struct scan *scan, bool is_end)
{
	const struct haystack *block = &scan->block;
	struct span rest = block->text;
	struct hit hit;
	size_t from = 0;

	for (enum match match; (match = matcher_next(&scan->scanner->matcher, block, from, &hit));
	     from = block->text.size - rest.size) {
		pass(scan, (struct span){ rest.data, hit.line - from }, false);
		if (match == MATCH_GAVE_UP)
			give_up(scan);
		scan->is_over =
			match == MATCH_GAVE_UP || has_enough(scan->scanner, scan->visit->haul);
		if (scan->is_over)
			return false;
		rest = span_from(block->text, hit.line);
		add_match(scan,
			  (struct haystack){ line_take(&rest), block->lacks_start && !hit.line,
					     block->lacks_end },
			  hit.match);
	}
	if (!block->lacks_end)
		pass(scan, rest, is_end);
	return from > 0;
}

/* Searches what it can of the text that is held, whose last `fresh` bytes are new, and drops it. */
static void digest(struct scan *scan, size_t fresh, bool is_end)
{
	struct buf *text = &scan->scanner->text;
	struct span rest = buf_span(text);

	if (scan->skips_line) {
		scan->skips_line = !memchr(rest.data, '\n', rest.size);
		line_take(&rest);
		buf_drop(text, text->size - rest.size);
	}
	size_t old = text->size - MIN(fresh, text->size);
	size_t whole = line_start(span_from(buf_span(text), old), text->size - old);

	if (is_end || whole) {
		scan->block.text = (struct span){ text->data, is_end ? text->size : old + whole };
		scan_block(scan, is_end);
		buf_drop(text, scan->block.text.size);
		scan->block = (struct haystack){ 0 };
	} else if (text->size >= PIECE) {
		scan->block.text = buf_span(text);
		scan->block.lacks_end = true;
		scan->skips_line = scan_block(scan, false);
		buf_drop(text, text->size - (scan->skips_line ? 0 : OVERLAP));
		scan->block = (struct haystack){ .lacks_start = !scan->skips_line };
	}
}

/* Returns false if the file is binary. One that grows is read up to the size that it had. */
static bool scan_text(struct scan *scan, int fd, size_t size)
{
	struct buf *text = &scan->scanner->text;

	for (size_t left = size; left && !scan->is_over && !visit_is_stopped(scan->visit);) {
		bool is_first = left == size;
		size_t wanted = MIN(left, is_first ? FIRST_READ : READ);
		char *room = buf_reserve(text, wanted);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, wanted));
		size_t fresh = (size_t)MAX(got, 0);

		if (memchr(room, '\0', fresh))
			return false;
		scan->visit->haul->tally.counts[OMIT_UNREADABLE] += got < 0;
		buf_commit(text, fresh);
		if (is_first)
			buf_drop(text, fresh - without_bom(buf_span(text)).size);
		left = fresh ? left - fresh : 0;
		digest(scan, fresh, !left);
	}
	return true;
}

void scan_file(struct scanner *scanner, const struct visit *visit)
{
	struct haul *haul = visit->haul, earlier = *haul;
	size_t size = 0;
	scoped(fd) int fd = has_enough(scanner, haul) ? -1 : visit_open(visit, &size);

	scanner->matcher.pattern = scanner->pattern;
	scanner->matcher.is_stopped = is_stopped;
	scanner->matcher.context = visit;
	buf_cut(&scanner->text, 0);
	buf_cut(&scanner->path, 0);
	buf_cut(&scanner->before, 0);
	if (fd < 0 || scan_text(&(struct scan){ scanner, visit, .line = 1 }, fd, size))
		return;
	buf_cut(&haul->items, earlier.items.size);
	haul->text_size = earlier.text_size;
	haul->tally = earlier.tally;
	haul->tally.counts[OMIT_BINARY]++;
}

void release_scanner(struct scanner *scanner)
{
	release_matcher(&scanner->matcher);
	release_buf(&scanner->text);
	release_buf(&scanner->path);
	release_buf(&scanner->before);
}
