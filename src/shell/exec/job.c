#include "shell/exec/job.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "cage/channel.h"
#include "cage/keeper.h"
#include "shell/exec/keepers.h"

enum {
	TRIES_MAX = 8 /* more than there are idle keepers */
};

static const char *const stream_names[JOB_STREAMS] = { "stdout", "stderr" };

/* Unlike a pipe, it takes any size at once, whether or not it is ever read. */
static int file_of(const char *name, struct span content)
{
	scoped(fd) int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || write_all(fd, content) < 0 || lseek(fd, 0, SEEK_SET) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) < 0)
		return -1;
	return take_fd(&fd);
}

static void add_word(struct buf *words, const char *word)
{
	buf_add(words, word, strlen(word) + 1);
}

static int file_of_words(const struct order *order, const struct strings *env)
{
	scoped(buf) struct buf words = { 0 };

	buf_printf(&words, "%" PRId64, order->timeout_ms);
	buf_putc(&words, '\0');
	add_word(&words, order->directory);
	add_word(&words, order->file);
	list_each(word, &order->argv)
		add_word(&words, *word);
	list_each(word, env)
		add_word(&words, *word);
	return file_of("words", buf_span(&words));
}

/* Opens what ORDER_RUN comes with. */
static int open_streams(struct job *job, const struct order *order, const struct strings *env,
			struct passed_fds *out)
{
	int *fds = out->fds, ends[2];

	*out = (struct passed_fds){ KEEPER_WORDS_FD + 1, { -1, -1, -1, -1 } };
	fds[STDIN_FILENO] = order->input.size ? file_of("stdin", order->input)
					      : open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (fds[STDIN_FILENO] < 0)
		return -1;
	for (int i = 0; i < JOB_STREAMS; i++) {
		if (pipe2(ends, O_CLOEXEC) < 0)
			return -1;
		job->pipes[i] = ends[0];
		fds[STDOUT_FILENO + i] = ends[1];
		/* The program can open the pipe for reading too, and empty it under the shell. */
		if (fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0)
			return -1;
	}
	return fds[KEEPER_WORDS_FD] = file_of_words(order, env);
}

static bool hear_keeper(const struct job *job, struct message *report)
{
	scoped(passed_fds) struct passed_fds none = { 0 };

	return channel_receive_fds(job->keeper, report, &none);
}

/* An idle keeper may have been retired or killed. It has started nothing, so another is asked. */
static int send_order(struct job *job, struct request *request, const struct order *order, int stop,
		      struct message *answer, struct error *err)
{
	scoped(passed_fds) struct passed_fds passed = { 0 };
	const struct message run = { ORDER_RUN, (int)order->argv.count };

	if (stop < 0 || open_streams(job, order, &request->charter->env, &passed) < 0)
		return fail_errno(err, "cannot make the program's streams");
	for (int tries = 0; tries < TRIES_MAX; tries++, release_fd(&job->keeper)) {
		if ((job->keeper = keepers_take(err)) < 0)
			return -1;
		if (channel_send(job->keeper, &(struct message){ ORDER_SIGNAL_ALL }, stop) < 0 ||
		    channel_send_fds(job->keeper, &run, &passed) < 0) {
			if (errno == EPIPE || errno == ECONNRESET)
				continue;
			return fail_errno(err, "cannot pass the program its descriptors");
		}
		/* Only now, so that another thread wakes while the program starts, not before. */
		request_yield(request);
		if (!hear_keeper(job, answer))
			break;
		if (answer->type != REPORT_RETIRED)
			return 0;
	}
	return fail(err, ERR_SYSTEM, "%s was killed as it started, as by a memory limit",
		    order->argv.items[0]);
}

static int fail_to_execute(const char *file, int cause, struct error *err)
{
	static const struct {
		int cause;
		enum error_kind kind;
		const char *text;
	} explanations[] = {
		{ ENOENT, ERR_NOT_FOUND, "it, or the interpreter that it names, does not exist" },
		{ ENOEXEC, ERR_SYSTEM, "it is neither a program nor a script that starts with #!" },
		{ E2BIG, ERR_LIMIT, "its arguments are too long; use stdin or a file" },
		{ EAGAIN, ERR_LIMIT, "the limit on processes and threads is reached" },
	};

	array_each(known, explanations)
		if (known->cause == cause)
			return fail(err, known->kind, "cannot execute %s: %s", file, known->text);
	errno = cause;
	return fail_errno(err, "cannot execute %s", file);
}

int job_start(struct job *job, struct request *request, const struct order *order, int stop,
	      size_t cap, struct error *err)
{
	struct message answer;

	job->request_id = request->id;
	job->cap = cap;
	job->started_ms = clock_steady_ms();
	if (send_order(job, request, order, stop, &answer, err) < 0)
		return -1;
	if (answer.type == REPORT_STARTED) {
		struct json_object *payload = json_new_object();

		json_set_text(payload, "program", order->file);
		shell_emit(job->request_id, "sandbox.exec.started", payload);
		return 0;
	}
	keepers_give_back(take_fd(&job->keeper));
	if (answer.type == REPORT_EXEC_FAILED)
		return fail_to_execute(order->file, answer.number, err);
	*err = answer.error;
	return -1;
}

static void announce(const struct job *job)
{
	if (job->news >= 0)
		eventfd_write(job->news, 1);
}

/* All that the pipe holds. A writer in packet mode makes each read a short one. */
static void read_held(int fd, struct buf *out)
{
	int held;

	if (ioctl(fd, FIONREAD, &held) < 0)
		return;
	for (size_t left = (size_t)held; left;) {
		ssize_t got = read(fd, buf_reserve(out, left), left);

		if (got <= 0)
			return;
		buf_commit(out, (size_t)got);
		left -= (size_t)got;
	}
}

/* The read may wait on the program, so it is done without the lock. */
static void gather(struct job *job, int stream, bool is_last)
{
	buf_cut(&job->fresh, 0);
	read_held(job->pipes[stream], &job->fresh);
	if (is_last)
		release_fd(&job->pipes[stream]);
	if (!job->fresh.size)
		return;
	pthread_mutex_lock(&job->lock);
	excerpt_add(&job->output[stream], buf_span(&job->fresh), job->cap);
	announce(job);
	pthread_mutex_unlock(&job->lock);
}

/* Of a job that has ended. */
static void describe_end(const struct job *job, struct json_object *outcome)
{
	if (WIFSIGNALED(job->status))
		json_set_int(outcome, "signal", WTERMSIG(job->status));
	else
		json_set_int(outcome, "exitCode", WEXITSTATUS(job->status));
	json_set_bool(outcome, "timedOut", job->timed_out);
	json_set_int(outcome, "durationMs", job->duration_ms);
}

/* The two streams share the cap: each has half, and whatever the other leaves. */
static void describe_output(struct job *job, size_t cap, struct json_object *outcome)
{
	size_t room = cap - MIN(job->output[1].kept.size, cap / 2);

	for (int i = 0; i < JOB_STREAMS; i++) {
		struct excerpt *excerpt = &job->output[i];
		struct json_object *stream = json_new_object();

		excerpt_trim(excerpt, room);
		room = cap - excerpt->kept.size;
		json_set_int(stream, "bytes", (int64_t)excerpt->kept.size);
		json_set_int(stream, "omitted", excerpt->omitted);
		json_set_int(stream, "omittedAt", (int64_t)excerpt->omitted_at);
		json_set(outcome, stream_names[i], stream);
	}
}

/* Another program may have been handed a pipe, so its end is not waited for. */
static void finish(struct job *job)
{
	struct json_object *payload = json_new_object();
	struct message report;
	bool timed_out = false, is_heard;

	while ((is_heard = hear_keeper(job, &report)) && report.type == REPORT_STOPPED)
		timed_out = true;
	for (int i = 0; i < JOB_STREAMS; i++)
		if (job->pipes[i] >= 0)
			gather(job, i, true);
	if (is_heard)
		keepers_give_back(take_fd(&job->keeper));
	else
		report.number = W_EXITCODE(0, SIGKILL); /* as all is, when its pid 1 dies */

	pthread_mutex_lock(&job->lock);
	job->has_ended = true;
	job->timed_out = timed_out;
	job->status = report.number;
	job->duration_ms = clock_steady_ms() - job->started_ms;
	describe_end(job, payload);
	describe_output(job, job->cap, payload);
	/* Before any reply can tell of the end. */
	shell_emit(job->request_id, "sandbox.exec.finished", payload);
	announce(job);
	pthread_mutex_unlock(&job->lock);
}

void job_watch(struct job *job)
{
	for (;;) {
		struct pollfd sources[] = { { job->pipes[0], POLLIN },
					    { job->pipes[1], POLLIN },
					    { job->keeper, POLLIN } };

		poll(sources, ARRAY_SIZE(sources), -1);
		if (sources[JOB_STREAMS].revents)
			break;
		for (int i = 0; i < JOB_STREAMS; i++)
			if (sources[i].revents)
				gather(job, i, !(sources[i].revents & POLLIN));
	}
	finish(job);
}

bool job_report(struct job *job, struct request *request)
{
	eventfd_t heard;

	pthread_mutex_lock(&job->lock);
	bool has_ended = job->has_ended;
	if (has_ended) {
		describe_end(job, request->result);
	} else {
		json_set_bool(request->result, "timedOut", false);
		json_set_int(request->result, "durationMs", clock_steady_ms() - job->started_ms);
		eventfd_read(job->news, &heard);
	}
	describe_output(job, MIN(order_output_cap(request), job->cap), request->result);
	array_each(excerpt, job->output) {
		buf_add(&request->body, buf_span(&excerpt->kept).data, excerpt->kept.size);
		release_buf(&excerpt->kept);
		*excerpt = (struct excerpt){ 0 };
	}
	pthread_mutex_unlock(&job->lock);
	return has_ended;
}

void release_job(struct job *job)
{
	release_fd(&job->keeper);
	release_fd(&job->news);
	release_buf(&job->fresh);
	for (int i = 0; i < JOB_STREAMS; i++) {
		release_fd(&job->pipes[i]);
		release_buf(&job->output[i].kept);
	}
}
