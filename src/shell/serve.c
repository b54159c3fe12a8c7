/*
 * One thread at a time is the reader, and handles what it reads. When a handler yields, another
 * thread becomes the reader. Besides the first thread, at most one waits for that turn.
 */
#include "shell/serve.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/queue.h>

#include "base/scoped.h"
#include "codec/frames.h"
#include "shell/charter.h"
#include "shell/operations.h"
#include "shell/reply.h"

enum {
	LINE_MAX_BYTES = 16 << 20,
	BODY_MAX_BYTES = 64 << 20,
	IN_FLIGHT_MAX = 256,
};

struct server {
	struct charter charter;
	struct operations operations;
	struct frames input; /* the reader's alone */

	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t turn;
	LIST_HEAD(, request_private) yielded;
	size_t helpers, waiting; /* threads */
	bool has_reader, has_ended;
};

struct request_private {
	struct server *server;
	LIST_ENTRY(request_private) link;
	int64_t id;
	int cancel_fd;
	atomic_bool is_cancelled;
	bool has_yielded, runs_programs;
};

bool request_is_cancelled(const struct request *request)
{
	return atomic_load_explicit(&request->private->is_cancelled, memory_order_relaxed);
}

int request_go_on(struct request *request, struct error *err)
{
	if (!request_is_cancelled(request))
		return 0;
	request->code = "cancelled";
	return fail(err, ERR_CONFLICT, "the request was cancelled");
}

int request_cancel_fd(struct request *request)
{
	struct request_private *flight = request->private;

	pthread_mutex_lock(&flight->server->lock);
	if (flight->cancel_fd < 0)
		flight->cancel_fd = eventfd(flight->is_cancelled, EFD_CLOEXEC | EFD_NONBLOCK);
	pthread_mutex_unlock(&flight->server->lock);
	return flight->cancel_fd;
}

/* Cancels the request with that id or, for 0, all that run programs. */
static void cancel(struct server *server, int64_t id)
{
	struct request_private *flight;

	pthread_mutex_lock(&server->lock);
	LIST_FOREACH(flight, &server->yielded, link)
	{
		if (id ? flight->id != id : !flight->runs_programs)
			continue;
		flight->is_cancelled = true;
		if (flight->cancel_fd >= 0)
			eventfd_write(flight->cancel_fd, 1);
	}
	pthread_mutex_unlock(&server->lock);
}

static int check_room(struct server *server, int64_t id, struct error *err)
{
	struct request_private *flight;
	size_t count = 0, namesakes = 0;

	pthread_mutex_lock(&server->lock);
	LIST_FOREACH(flight, &server->yielded, link)
	{
		count++;
		namesakes += flight->id == id;
	}
	pthread_mutex_unlock(&server->lock);
	if (namesakes)
		return fail(err, ERR_INVALID, "a request with the id %" PRId64 " is running", id);
	if (count >= IN_FLIGHT_MAX)
		return fail(err, ERR_LIMIT, "%d requests are running; wait for one of them to end",
			    IN_FLIGHT_MAX);
	return 0;
}

static int handle(struct server *server, struct request *request, struct error *err)
{
	if (!request->id)
		return fail(err, ERR_INVALID, "a request needs an id, which is a positive integer");
	if (check_room(server, request->id, err) < 0)
		return -1;
	const struct admitted *admitted = operations_match(&server->operations, request, err);
	if (!admitted)
		return -1;
	request->private->runs_programs = admitted->runs_programs;
	/* The next reader reuses the bytes that the body came in. */
	if (request->given.size)
		request->given.data =
			arena_copy(&request->arena, request->given.data, request->given.size);
	return admitted->operation->handle(request, err);
}

/* Answers with the fault, if there is one. Returns whether this thread is still the reader. */
static bool answer(struct server *server, struct frame *frame, const struct error *fault)
{
	int64_t id = json_get_int(frame->head, "id");
	struct request_private flight = { .server = server, .id = id, .cancel_fd = -1 };
	struct request request = {
		.id = id > 0 ? id : 0,
		.charter = &server->charter,
		.args = frame->head,
		.given = frame->body,
		.result = json_new_object(),
		.private = &flight,
	};
	struct error err;

	if (!fault && handle(server, &request, &err) < 0)
		fault = &err;
	/* Before the reply, after which the id may be used again. */
	if (flight.has_yielded) {
		pthread_mutex_lock(&server->lock);
		LIST_REMOVE(&flight, link);
		pthread_mutex_unlock(&server->lock);
	}
	reply_to(&request, fault);
	release_fd(&flight.cancel_fd);
	release_json(&request.result);
	release_buf(&request.body);
	release_arena(&request.arena);
	return !flight.has_yielded;
}

/* Like frames_next(), but it waits, and 0 is the end of the input. */
static int next_frame(struct frames *input, struct frame *out, struct error *err)
{
	int found;

	while (!(found = frames_next(input, out, err)))
		if (frames_fill(input, STDIN_FILENO) <= 0)
			return frames_next(input, out, err);
	return found;
}

/* Returns whether the input has ended; if not, another thread reads it now. */
static bool read_requests(struct server *server)
{
	for (;;) {
		scoped(frame) struct frame frame = { 0 };
		struct error err;
		int found = next_frame(&server->input, &frame, &err);
		int64_t unwanted = json_get_int(frame.head, "cancel");

		if (!found) {
			cancel(server, 0);
			return true;
		}
		if (unwanted > 0)
			cancel(server, unwanted);
		else if (!answer(server, &frame, found < 0 ? &err : NULL))
			return false;
	}
}

static void take_turns(struct server *server, bool is_helper)
{
	pthread_mutex_lock(&server->lock);
	while (!server->has_ended || (!is_helper && server->helpers)) {
		if (!server->has_reader) {
			server->has_reader = true;
			pthread_mutex_unlock(&server->lock);
			bool has_ended = read_requests(server);
			pthread_mutex_lock(&server->lock);
			server->has_ended |= has_ended;
			if (has_ended)
				pthread_cond_broadcast(&server->turn);
		} else if (is_helper && server->waiting) {
			break;
		} else {
			server->waiting++;
			pthread_cond_wait(&server->turn, &server->lock);
			server->waiting--;
		}
	}
	server->helpers -= is_helper;
	if (server->has_ended)
		pthread_cond_broadcast(&server->turn);
	pthread_mutex_unlock(&server->lock);
}

static void *help(void *server)
{
	take_turns(server, true);
	return NULL;
}

/* If no thread can be had, as under a limit on processes, the caller stays the reader. */
static bool call_reader(struct server *server)
{
	pthread_t thread;

	if (server->waiting)
		return pthread_cond_signal(&server->turn) == 0;
	if (pthread_create(&thread, NULL, help, server) != 0)
		return false;
	pthread_detach(thread);
	server->helpers++;
	return true;
}

void request_yield(struct request *request)
{
	struct request_private *flight = request->private;
	struct server *server = flight->server;

	pthread_mutex_lock(&server->lock);
	if (!flight->has_yielded && call_reader(server)) {
		flight->has_yielded = true;
		server->has_reader = false;
		LIST_INSERT_HEAD(&server->yielded, flight, link);
	}
	pthread_mutex_unlock(&server->lock);
}

int shell_serve(struct error *err)
{
	/* Static, since the last helper may still be unlocking it when this returns. */
	static struct server server = {
		.input = { .line_max = LINE_MAX_BYTES, .body_max = BODY_MAX_BYTES },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.turn = PTHREAD_COND_INITIALIZER,
	};
	scoped(arena) struct arena arena = { 0 };
	scoped(frame) struct frame manifest = { 0 };
	int found = next_frame(&server.input, &manifest, err);

	if (!found)
		return 0;
	if (found < 0 || charter_read(&arena, manifest.head, &server.charter, err) < 0) {
		error_add_context(err, "the manifest");
		answer(&server, &(struct frame){ 0 }, err);
		return -1;
	}
	struct strings names = json_get_texts(&arena, manifest.head, "operations");
	reply_send(operations_admit(&arena, &names, &server.operations), span_of(""));
	take_turns(&server, false);
	release_operations(&server.operations);
	release_frames(&server.input);
	return 0;
}
