#include "mcp/pipes.h"

#include <fcntl.h>
#include <string.h>

#include "base/scoped.h"
#include "base/text.h"
#include "codec/frames.h"
#include "mcp/server.h"
#include "supervisor/service.h"
#include "supervisor/supervisor.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	MESSAGE_MAX = 16 << 20,
	BACKLOG_MAX = 16 << 20, /* of output that the client has yet to read */
	KEPT_ROOM = 1 << 20,
	LULL_SECONDS = 1,
};

struct stream {
	int fd, flags;
	struct event *ready;
};

struct pipes {
	int64_t wait_ms;
	struct server server;
	struct stream in, out;
	struct frames frames;
	struct buf backlog;
	size_t written; /* of the backlog */
	struct event *lull;
	bool is_paused, has_ended, has_failed, is_unheard;
};

/* Other programs may share a stream, so it is non-blocking only for the length of one call. */
static void set_blocking(const struct stream *stream, bool as_found)
{
	int cause = errno;

	if (!(stream->flags & O_NONBLOCK))
		fcntl(stream->fd, F_SETFL, stream->flags | (as_found ? 0 : O_NONBLOCK));
	errno = cause;
}

/* A client that has gone is no failure. */
static void note_error(struct pipes *pipes, const char *act)
{
	if (errno == EPIPE || errno == ECONNRESET)
		return;
	say("cannot %s: %s", act, strerror(errno));
	pipes->has_failed = true;
}

static size_t unwritten(const struct pipes *pipes)
{
	return pipes->backlog.size - pipes->written;
}

static void flush(struct pipes *pipes)
{
	set_blocking(&pipes->out, false);
	ssize_t put = write(pipes->out.fd, pipes->backlog.data + pipes->written, unwritten(pipes));
	set_blocking(&pipes->out, true);

	if (put >= 0) {
		pipes->written += (size_t)put;
	} else if (errno != EAGAIN && errno != EINTR) {
		note_error(pipes, "write to standard output");
		pipes->is_unheard = true;
		pipes->written = pipes->backlog.size;
	}
	if (pipes->written >= unwritten(pipes)) {
		buf_drop(&pipes->backlog, pipes->written);
		pipes->written = 0;
	}
	if (unwritten(pipes))
		event_add(pipes->out.ready, NULL);
	else if (pipes->backlog.room > KEPT_ROOM)
		release_buf(&pipes->backlog);
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
	(void)fd, (void)what;
	flush(context);
}

static void send_message(void *context, struct json_object *message)
{
	struct pipes *pipes = context;
	bool is_behind = unwritten(pipes);

	if (!message || pipes->is_unheard)
		return;
	frame_encode(&pipes->backlog, message, 0);
	if (!is_behind)
		flush(pipes);
}

/*
 * A flood of calls waits its turn in the input. But if none ends for a while, the input goes on, so
 * that cancellations and answers get through.
 */
static bool must_pause(const struct pipes *pipes)
{
	return pipes->is_unheard || unwritten(pipes) > BACKLOG_MAX ||
	       (pipes->server.calls.count == CALLS_MAX && evtimer_pending(pipes->lull, NULL));
}

static struct span taken_since(const struct frames *frames, size_t start)
{
	return (struct span){ frames->bytes.data + start, frames->start - start };
}

/* Returns whether all that has been read is served. */
static bool serve_frames(struct pipes *pipes)
{
	struct link link = { send_message, send_message, pipes };

	while (!must_pause(pipes)) {
		scoped(frame) struct frame frame = { 0 };
		size_t before = pipes->server.calls.count, start = pipes->frames.start;
		struct error err;
		int found = frames_next(&pipes->frames, &frame, &err);

		if (!found)
			return true;
		if (found < 0)
			server_refuse(&pipes->server, taken_since(&pipes->frames, start), &err,
				      link);
		else
			server_receive(&pipes->server, frame.head, link);
		if (before < CALLS_MAX && pipes->server.calls.count == CALLS_MAX)
			event_add(pipes->lull, &(struct timeval){ LULL_SECONDS, 0 });
	}
	return false;
}

static void serve_input(struct pipes *pipes)
{
	pipes->is_paused = !serve_frames(pipes);
	if (pipes->is_paused || pipes->has_ended)
		event_del(pipes->in.ready);
	else
		event_add(pipes->in.ready, NULL);
	if (!pipes->is_paused && pipes->has_ended)
		calls_desert(&pipes->server.calls);
}

/* Some tools put one before whatever they write. */
static void blank_byte_order_mark(struct buf *bytes)
{
	if (text_starts(buf_span(bytes).data, BYTE_ORDER_MARK))
		memset(bytes->data, ' ', strlen(BYTE_ORDER_MARK));
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct pipes *pipes = context;

	(void)what;
	set_blocking(&pipes->in, false);
	ssize_t got = frames_fill(&pipes->frames, fd);
	set_blocking(&pipes->in, true);

	if (got < 0 && errno == EAGAIN)
		return;
	if (got < 0)
		note_error(pipes, "read standard input");
	pipes->has_ended = got <= 0;
	blank_byte_order_mark(&pipes->frames.bytes);
	serve_input(pipes);
}

static void on_lull(evutil_socket_t fd, short what, void *context)
{
	(void)fd, (void)what;
	serve_input(context);
}

static struct stream open_stream(struct pipes *pipes, int fd, short what, event_callback_fn ready)
{
	return (struct stream){ fd, fcntl(fd, F_GETFL),
				must_have(event_new(pipes->server.calls.base, fd, what, ready,
						    pipes)) };
}

static void begin(void *context, struct gate *gate, struct event_base *base)
{
	struct pipes *pipes = context;

	server_start(&pipes->server, gate, base, pipes->wait_ms);
	pipes->in = open_stream(pipes, STDIN_FILENO, EV_READ | EV_PERSIST, on_readable);
	pipes->out = open_stream(pipes, STDOUT_FILENO, EV_WRITE, on_writable);
	pipes->lull = must_have(evtimer_new(base, on_lull, pipes));
	event_add(pipes->in.ready, NULL);
}

static int status(void *context)
{
	struct pipes *pipes = context;

	if (pipes->is_unheard)
		calls_abandon(&pipes->server.calls);
	else if (pipes->is_paused && !must_pause(pipes))
		event_active(pipes->lull, EV_TIMEOUT, 0);

	bool expects_more = !pipes->is_unheard && (!pipes->has_ended || pipes->is_paused);
	if (expects_more || pipes->server.calls.count || unwritten(pipes))
		return -1;
	return pipes->has_failed ? EXIT_REFUSED : 0;
}

static void end(void *context)
{
	struct pipes *pipes = context;

	event_free(pipes->in.ready);
	event_free(pipes->out.ready);
	event_free(pipes->lull);
	release_frames(&pipes->frames);
	release_buf(&pipes->backlog);
	release_server(&pipes->server);
}

int mcp_serve_stdio(struct arena *arena, const struct options *options, struct strings command,
		    int64_t wait_ms)
{
	struct pipes pipes = { wait_ms, .frames = { .line_max = MESSAGE_MAX } };

	return supervise_service(arena, options,
				 &(struct service){ .kind = "mcp",
						    .command = command,
						    .begin = begin,
						    .status = status,
						    .end = end,
						    .context = &pipes });
}
