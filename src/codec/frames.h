/*
 * A stream of frames. A frame is one line of JSON; if that has "bodyBytes", so many raw bytes
 * follow the newline. Nothing here blocks but the one read() of frames_fill().
 */
#pragma once

#include <sys/types.h>

#include "codec/json.h"

/* Set the limits, and leave the rest zero. With a body_max of 0, no frame has a body. */
struct frames {
	size_t line_max, body_max;
	struct buf bytes;
	size_t start, scanned;
	struct json_object *head; /* whose body is on its way */
	size_t unwanted;	  /* bytes of a refused body that are still to come */
	bool skips_line;
};

struct frame {
	struct json_object *head; /* owned */
	struct span body;	  /* borrowed until the next frames_fill() */
};

/* Returns what read() does. At the end of the stream, a last line needs no newline. */
ssize_t frames_fill(struct frames *frames, int fd);

/*
 * Returns 1 with a frame, or 0 if no whole one is there. One that is malformed (ERR_INVALID) or
 * too large (ERR_LIMIT) gives -1, with its head if it has one, and the stream goes on after it.
 * Without a head there is no telling whether a body follows: its bytes would be read as frames.
 */
int frames_next(struct frames *frames, struct frame *out, struct error *err);

/* Appends the line that goes before a body of that size, which it notes in the head. */
void frame_encode(struct buf *out, struct json_object *head, size_t size);

void release_frame(struct frame *frame);
void release_frames(struct frames *frames);
