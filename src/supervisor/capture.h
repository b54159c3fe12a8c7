/* The beginning and the end of a stream, in bounded memory. A zeroed capture is empty. */
#pragma once

#include "control/record.h"

enum {
	CAPTURE_HEAD = 512 << 10,
	CAPTURE_TAIL = 64 << 10,
};

struct capture {
	const char *label;
	struct buf head, tail;
	int64_t total;
};

void capture_add(struct capture *capture, struct span data);

/* Counts bytes that were not seen. The head is full, and CAPTURE_TAIL bytes will follow. */
void capture_skip(struct capture *capture, size_t size);

/* Borrows from the capture. */
struct output capture_output(const struct capture *capture);

void release_capture(struct capture *capture);
