#include "shell/exec/background.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/scoped.h"
#include "shell/exec/job.h"

enum {
	PROCESSES_MAX = 16,
	UNREAD_MAX = 1 << 20, /* bytes of output, for each */
};

/* A zeroed one is free. */
struct process {
	int64_t number; /* 0 until it has started */
	int users;	/* requests that hold it */
	bool is_spent;	/* its end has been told, so that it may make way */
	struct job job;
	int stop, ended; /* eventfds */
	pthread_t watcher;
};

static struct {
	pthread_mutex_t lock; /* over each process's first three members */
	struct process processes[PROCESSES_MAX];
	int64_t last_number;
} table = { PTHREAD_MUTEX_INITIALIZER };

struct process_name {
	char text[24];
};

static struct process_name name_of(const struct process *process)
{
	struct process_name name;

	snprintf(name.text, sizeof(name.text), "p%" PRId64, process->number);
	return name;
}

static void close_process(struct process *process)
{
	release_job(&process->job);
	release_fd(&process->stop);
	release_fd(&process->ended);
}

static void forget(struct process *process)
{
	pthread_join(process->watcher, NULL);
	close_process(process);
	*process = (struct process){ 0 };
}

/* Holds a free place, or else that of the oldest process which is spent. */
static struct process *hold_new(void)
{
	struct process *found = NULL;

	pthread_mutex_lock(&table.lock);
	array_each(process, table.processes)
		if (!process->users && (!process->number || process->is_spent) &&
		    (!found || process->number < found->number))
			found = process;
	if (found && found->number)
		forget(found);
	if (found)
		found->users++;
	pthread_mutex_unlock(&table.lock);
	return found;
}

static struct process *hold_named(const char *name, struct error *err)
{
	scoped(buf) struct buf known = { 0 };
	struct process *found = NULL;

	pthread_mutex_lock(&table.lock);
	array_each(process, table.processes) {
		if (!process->number)
			continue;
		if (strcmp(name_of(process).text, name) == 0)
			found = process;
		buf_printf(&known, "%s%s", known.size ? ", " : "", name_of(process).text);
	}
	if (found)
		found->users++;
	else
		error_set(err, ERR_NOT_FOUND, "there is no process %.40s; the processes are: %s",
			  name, known.size ? known.data : "none");
	pthread_mutex_unlock(&table.lock);
	return found;
}

static void let_go(struct process *process, bool is_spent)
{
	pthread_mutex_lock(&table.lock);
	process->users--;
	process->is_spent |= is_spent;
	pthread_mutex_unlock(&table.lock);
}

static void *watch(void *context)
{
	struct process *process = context;

	job_watch(&process->job);
	eventfd_write(process->ended, 1);
	return NULL;
}

static int launch(struct process *process, struct request *request, const struct order *order,
		  struct error *err)
{
	size_t cap = MIN(order_output_cap(request), UNREAD_MAX);

	process->job = JOB_NONE;
	process->job.news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	process->stop = eventfd(0, EFD_CLOEXEC);
	process->ended = eventfd(0, EFD_CLOEXEC);
	if (process->job.news < 0 || process->stop < 0 || process->ended < 0)
		return fail_errno(err, "cannot watch another process");
	if (job_start(&process->job, request, order, process->stop, cap, err) < 0)
		return -1;
	int cause = pthread_create(&process->watcher, NULL, watch, process);
	if (!cause)
		return 0;
	eventfd_write(process->stop, 1);
	watch(process);
	errno = cause;
	return fail_errno(err, "cannot watch another process");
}

int background_start(struct request *request, struct error *err)
{
	struct order order;

	if (order_read(request, request->charter->timeout_max_ms, &order, err) < 0)
		return -1;
	struct process *process = hold_new();
	if (!process)
		return fail(
			err, ERR_LIMIT,
			"there are %d background processes, which is the most; stop one, or read "
			"the end of one that has ended",
			PROCESSES_MAX);
	int result = launch(process, request, &order, err);

	if (result < 0) {
		close_process(process);
	} else {
		pthread_mutex_lock(&table.lock);
		process->number = ++table.last_number;
		pthread_mutex_unlock(&table.lock);
		json_set_text(request->result, "process", name_of(process).text);
	}
	let_go(process, false);
	return result;
}

/* Waits for the descriptor, and answers. A cancelled request leaves the output to the next. */
static int report_after(struct process *process, struct request *request, int awaited,
			int patience_ms, struct error *err)
{
	if (patience_ms) {
		request_yield(request);
		struct pollfd sources[] = { { awaited, POLLIN },
					    { request_cancel_fd(request), POLLIN } };

		TEMP_FAILURE_RETRY(poll(sources, ARRAY_SIZE(sources), patience_ms));
	}
	int result = request_go_on(request, err);
	bool has_ended = result == 0 && job_report(&process->job, request);

	if (result == 0)
		json_set_bool(request->result, "running", !has_ended);
	let_go(process, has_ended);
	return result;
}

int background_read(struct request *request, struct error *err)
{
	struct process *process = hold_named(json_get_text(request->args, "process") ?: "", err);
	int64_t wait_ms = json_get_int(request->args, "waitMs");

	if (!process)
		return -1;
	return report_after(process, request, process->job.news, (int)MIN(wait_ms, INT_MAX), err);
}

int background_stop(struct request *request, struct error *err)
{
	struct process *process = hold_named(json_get_text(request->args, "process") ?: "", err);

	if (!process)
		return -1;
	eventfd_write(process->stop, 1);
	return report_after(process, request, process->ended, -1, err);
}

void background_end(void)
{
	array_each(process, table.processes)
		if (process->number)
			eventfd_write(process->stop, 1);
	array_each(process, table.processes)
		if (process->number)
			forget(process);
}
