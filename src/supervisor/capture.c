#include "supervisor/capture.h"

#include <sys/param.h>

static struct span last_of(struct span data)
{
	size_t size = MIN(data.size, CAPTURE_TAIL);

	return (struct span){ data.data + data.size - size, size };
}

void capture_add(struct capture *capture, struct span data)
{
	size_t first = MIN(data.size, CAPTURE_HEAD - capture->head.size);
	struct span rest = last_of((struct span){ data.data + first, data.size - first });

	capture->total += (int64_t)data.size;
	buf_add(&capture->head, data.data, first);
	if (!rest.size)
		return;
	if (capture->tail.size + rest.size > 2 * CAPTURE_TAIL)
		buf_drop(&capture->tail, capture->tail.size + rest.size - CAPTURE_TAIL);
	buf_add(&capture->tail, rest.data, rest.size);
}

void capture_skip(struct capture *capture, size_t size)
{
	capture->total += (int64_t)size;
}

struct output capture_output(const struct capture *capture)
{
	struct span tail = last_of(buf_span(&capture->tail));

	return (struct output){ capture->label, buf_span(&capture->head), tail,
				capture->total - (int64_t)(capture->head.size + tail.size) };
}

void release_capture(struct capture *capture)
{
	release_buf(&capture->head);
	release_buf(&capture->tail);
}
