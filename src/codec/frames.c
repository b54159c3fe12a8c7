#include "codec/frames.h"

#include <string.h>
#include <sys/param.h>

#include "base/scoped.h"
#include "base/units.h"

#define BODY_KEY "bodyBytes"

enum {
	READ_SIZE = 64 << 10,
	KEPT_ROOM = 1 << 20, /* more than this goes back to the system between frames */
};

static size_t body_size(const struct frames *frames, struct json_object *head)
{
	return frames->body_max ? (size_t)MAX(json_get_int(head, BODY_KEY), 0) : 0;
}

/* Whether the head, if it speaks of a body, says how long that is. */
static bool is_size_clear(const struct frames *frames, struct json_object *head)
{
	struct json_object *size;

	return !frames->body_max || !json_object_object_get_ex(head, BODY_KEY, &size) ||
	       (json_is_int(size) && json_object_get_int64(size) >= 0);
}

static int too_large(const char *what, size_t max, struct error *err)
{
	scoped(arena) struct arena arena = { 0 };

	return fail(err, ERR_LIMIT, "the %s is larger than %s", what,
		    size_format(&arena, (int64_t)max));
}

static void compact(struct frames *frames)
{
	if (frames->start == frames->bytes.size && frames->bytes.room > KEPT_ROOM) {
		release_buf(&frames->bytes);
	} else if (frames->start) {
		buf_drop(&frames->bytes, frames->start);
	}
	frames->start = 0;
}

ssize_t frames_fill(struct frames *frames, int fd)
{
	compact(frames);
	size_t wanted = MAX(body_size(frames, frames->head), frames->bytes.size + READ_SIZE) -
			frames->bytes.size;
	ssize_t got = TEMP_FAILURE_RETRY(read(fd, buf_reserve(&frames->bytes, wanted), wanted));

	if (got > 0)
		buf_commit(&frames->bytes, (size_t)got);
	else if (got == 0 && frames->scanned)
		buf_putc(&frames->bytes, '\n');
	return got;
}

static struct span unread(const struct frames *frames)
{
	return (struct span){ buf_span(&frames->bytes).data + frames->start,
			      frames->bytes.size - frames->start };
}

static bool is_blank(struct span line)
{
	return strspn(line.data, " \t\r") >= line.size;
}

static int next_line(struct frames *frames, struct span *line, struct error *err)
{
	for (;;) {
		struct span rest = unread(frames);
		const char *end =
			memchr(rest.data + frames->scanned, '\n', rest.size - frames->scanned);
		bool is_skipped = frames->skips_line;

		*line = (struct span){ rest.data, end ? (size_t)(end - rest.data) : rest.size };
		if (!end && !is_skipped && line->size <= frames->line_max) {
			frames->scanned = rest.size;
			return 0;
		}
		frames->start += line->size + (end != NULL);
		frames->scanned = 0;
		frames->skips_line = !end;
		if (!is_skipped && line->size > frames->line_max)
			return too_large("message", frames->line_max, err);
		if (!end || (!is_skipped && !is_blank(*line)))
			return end != NULL;
	}
}

int frames_next(struct frames *frames, struct frame *out, struct error *err)
{
	size_t skipped = MIN(frames->unwanted, unread(frames).size);
	struct span line;

	*out = (struct frame){ .body = span_of("") };
	frames->start += skipped;
	frames->unwanted -= skipped;
	if (!frames->head) {
		int found = next_line(frames, &line, err);

		if (found <= 0)
			return found;
		if (json_decode(line, &frames->head, err) < 0)
			return -1;
	}
	size_t size = body_size(frames, frames->head);
	if (size <= frames->body_max && size > unread(frames).size)
		return 0;
	out->head = frames->head;
	frames->head = NULL;
	if (size > frames->body_max) {
		frames->unwanted = size;
		return too_large("body", frames->body_max, err);
	}
	if (!is_size_clear(frames, out->head))
		return fail(err, ERR_INVALID, BODY_KEY " must be a count of bytes");
	out->body = (struct span){ unread(frames).data, size };
	frames->start += size;
	return 1;
}

void frame_encode(struct buf *out, struct json_object *head, size_t size)
{
	if (size)
		json_set_int(head, BODY_KEY, (int64_t)size);
	else if (json_object_object_get_ex(head, BODY_KEY, NULL))
		json_object_object_del(head, BODY_KEY);
	struct span line = json_encode(head);

	buf_add(out, line.data, line.size);
	buf_putc(out, '\n');
}

void release_frame(struct frame *frame)
{
	release_json(&frame->head);
}

void release_frames(struct frames *frames)
{
	release_json(&frames->head);
	release_buf(&frames->bytes);
}
