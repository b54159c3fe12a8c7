/* The frames do not depend on how the stream is divided, and none is past its limit. */
#include "fuzz.h"

#include <sys/param.h>

#include "base/file.h"
#include "codec/frames.h"

enum {
	BODY_MAX = 16
};

static void note_frames(struct frames *frames, struct buf *seen)
{
	for (int found = 1; found;) {
		scoped(frame) struct frame frame = { 0 };
		struct error err = { 0 };

		found = frames_next(frames, &frame, &err);
		assert(frame.body.size <= BODY_MAX);
		assert(found <= 0 ||
		       (int64_t)frame.body.size == json_get_int(frame.head, "bodyBytes"));
		if (found > 0)
			frame_encode(seen, frame.head, frame.body.size);
		buf_add(seen, frame.body.data, frame.body.size);
		buf_puts(seen, err.text);
	}
}

static void read_in_pieces(struct span stream, size_t piece, struct buf *seen)
{
	scoped(frames) struct frames frames = { .line_max = 48, .body_max = BODY_MAX };
	int ends[2];

	must_have(pipe2(ends, O_CLOEXEC) == 0 ? ends : NULL);
	for (ssize_t got = 1; got;) {
		if (stream.size)
			write_all(ends[1], (struct span){ stream.data, MIN(piece, stream.size) });
		else
			close(ends[1]);
		got = frames_fill(&frames, ends[0]);
		assert(got >= 0);
		stream = (struct span){ stream.data + got, stream.size - (size_t)got };
		note_frames(&frames, seen);
	}
	close(ends[0]);
}

static void fuzz(struct arena *arena __attribute__((unused)), struct span input)
{
	scoped(buf) struct buf whole = { 0 }, divided = { 0 };

	read_in_pieces(input, PIPE_BUF, &whole);
	read_in_pieces(input, 1 + input.size % 23 + input.size / 16, &divided);
	assert(same_bytes(buf_span(&whole), buf_span(&divided)));
}
