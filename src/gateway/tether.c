#include "gateway/tether.h"

#include <poll.h>

#include "base/file.h"

enum {
	LINE_MAX_BYTES = 16 << 20,
	BODY_MAX_BYTES = 64 << 20,
	PIPE_BYTES = 512 << 10,
	PATIENCE_MS = 10000,
};

/* Not one socket: there, taking a reply would wake the shell from its wait for the next request. */
int tether_open(struct tether *tether, int *input, int *output, struct error *err)
{
	int requests[2], replies[2];

	if (pipe2(requests, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot make a pipe");
	*input = requests[0];
	*tether = (struct tether){ requests[1], -1, { LINE_MAX_BYTES, BODY_MAX_BYTES } };
	if (pipe2(replies, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot make a pipe");
	*output = replies[1];
	tether->replies = replies[0];
	/* If the user's pipes are too many for that, large reads are only slower. */
	fcntl(tether->replies, F_SETPIPE_SZ, PIPE_BYTES);
	return 0;
}

int tether_greet(struct tether *tether, struct json_object *manifest, struct json_object **answer,
		 struct error *err)
{
	scoped(buf) struct buf line = { 0 };
	scoped(frame) struct frame frame = { 0 };
	int found;

	frame_encode(&line, manifest, 0);
	if (write_all(tether->requests, buf_span(&line)) < 0 ||
	    fcntl(tether->requests, F_SETFL, O_NONBLOCK) < 0)
		return fail_errno(err, "the capability shell did not start");
	while ((found = frames_next(&tether->frames, &frame, err)) == 0)
		if (poll(&(struct pollfd){ tether->replies, POLLIN }, 1, PATIENCE_MS) <= 0 ||
		    frames_fill(&tether->frames, tether->replies) <= 0)
			return fail(err, ERR_SYSTEM, "the capability shell did not start");
	if (found < 0)
		return fail_context(err, "the capability shell's answer");
	const char *refusal = json_get_text(json_get(frame.head, "error"), "message");
	if (refusal)
		return fail(err, ERR_INVALID, "the capability shell refused its manifest: %s",
			    refusal);
	*answer = json_object_get(frame.head);
	return 0;
}

static void hang_up(struct tether *tether)
{
	event_del(tether->readable);
	event_del(tether->writable);
	release_fd(&tether->requests);
	release_fd(&tether->replies);
}

static void on_readable(evutil_socket_t fd, short what __attribute__((unused)), void *context)
{
	struct tether *tether = context;
	ssize_t got = frames_fill(&tether->frames, fd);

	for (int found = got > 0; found > 0;) {
		scoped(frame) struct frame frame = { 0 };
		struct error malformed;

		if ((found = frames_next(&tether->frames, &frame, &malformed)) > 0)
			tether->hear(tether->context, &frame);
		/* A reply may have been lost. At the end of its input the shell exits. */
		if (found < 0)
			hang_up(tether);
	}
	if (got <= 0)
		event_del(tether->readable);
}

static void on_writable(evutil_socket_t fd, short what __attribute__((unused)), void *context)
{
	struct tether *tether = context;
	ssize_t sent =
		write(fd, tether->unsent.data + tether->sent, tether->unsent.size - tether->sent);

	tether->sent += sent > 0 ? (size_t)sent : 0;
	if (tether->sent < tether->unsent.size && (sent >= 0 || errno == EAGAIN)) {
		event_add(tether->writable, NULL);
		return;
	}
	release_buf(&tether->unsent);
	tether->sent = 0;
}

void tether_listen(struct tether *tether, struct event_base *base)
{
	tether->readable = must_have(
		event_new(base, tether->replies, EV_READ | EV_PERSIST, on_readable, tether));
	tether->writable =
		must_have(event_new(base, tether->requests, EV_WRITE, on_writable, tether));
	event_add(tether->readable, NULL);
}

int tether_send(struct tether *tether, struct json_object *request, struct error *err)
{
	size_t before = tether->unsent.size;

	frame_encode(&tether->unsent, request, 0);
	if (tether->unsent.size - before > LINE_MAX_BYTES) {
		buf_cut(&tether->unsent, before);
		return fail(err, ERR_LIMIT, "the call is larger than %d MiB", LINE_MAX_BYTES >> 20);
	}
	if (!before)
		on_writable(tether->requests, EV_WRITE, tether);
	return 0;
}

void release_tether(struct tether *tether)
{
	if (tether->readable) {
		event_free(tether->readable);
		event_free(tether->writable);
	}
	release_fd(&tether->requests);
	release_fd(&tether->replies);
	release_frames(&tether->frames);
	release_buf(&tether->unsent);
	*tether = TETHER_NONE;
}
