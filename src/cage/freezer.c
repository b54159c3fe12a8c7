#include "cage/freezer.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/list.h"

enum {
	PATIENCE_MS = 5000
};

/* A task that has a debugger of its own, so that only a signal can hold it. */
struct debuggee {
	pid_t id;
	long switches; /* how often it had left the processor, when last seen at rest; or -1 */
};

struct tasks {
	LIST_OF(struct debuggee);
};

static long count_switches(pid_t task)
{
	scoped(arena) struct arena arena = { 0 };
	struct error ignored;
	struct span status;
	long count = 0;

	if (file_read(&arena, AT_FDCWD, arena_printf(&arena, "/proc/%d/status", task), 1 << 20,
		      &status, &ignored) < 0)
		return 0;
	for (const char *at = status.data; (at = strstr(at, "_ctxt_switches:\t"));)
		count += strtol(at = strchr(at, '\t'), NULL, 10);
	return strstr(status.data, "\nState:\tR") ? -1 : count;
}

/* A debugger can swallow the signal until it is held itself, so it is sent until nothing stirs. */
static bool hold_debuggee(struct debuggee *task)
{
	long before = task->switches;

	syscall(SYS_tkill, task->id, SIGSTOP);
	task->switches = count_switches(task->id);
	return before < 0 || task->switches != before;
}

/* Returns whether the task may have run since the last pass. */
static bool hold_task(struct arena *arena, pid_t task, struct tasks *signalled)
{
	bool seized = ptrace(PTRACE_SEIZE, task, 0, 0) == 0;

	if (ptrace(PTRACE_INTERRUPT, task, 0, 0) == 0)
		return seized;
	list_each(known, signalled)
		if (known->id == task)
			return hold_debuggee(known);
	list_add(arena, signalled, (struct debuggee){ task, -1 });
	return hold_debuggee(&signalled->items[signalled->count - 1]);
}

static pid_t next_id(DIR *dir)
{
	for (struct dirent *entry; (entry = readdir(dir));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 1)
			return id;
	}
	return 0;
}

/* Returns how many tasks were running until now, or -1. */
static int hold_all(struct arena *arena, struct tasks *signalled)
{
	scoped(arena) struct arena scratch = { 0 };
	scoped(dir) DIR *proc = opendir("/proc");
	int caught = 0;

	if (!proc)
		return -1;
	for (pid_t pid; (pid = next_id(proc));) {
		scoped(dir) DIR *threads = opendir(arena_printf(&scratch, "/proc/%d/task", pid));

		if (!threads && errno != ENOENT && errno != ESRCH)
			return -1;
		for (pid_t task; threads && (task = next_id(threads));)
			caught += hold_task(arena, task, signalled);
	}
	return caught;
}

static long newest_pid(void)
{
	scoped(arena) struct arena arena = { 0 };
	struct error ignored;
	struct span load;

	if (file_read(&arena, AT_FDCWD, "/proc/loadavg", 256, &load, &ignored) < 0)
		return -1;
	const char *last = strrchr(load.data, ' ');
	return last ? strtol(last, NULL, 10) : -1;
}

static void *hold_until_released(void *context)
{
	scoped(arena) struct arena arena = { 0 };
	struct freezer *freezer = context;
	struct tasks signalled = { 0 };
	int64_t deadline = clock_steady_ms() + PATIENCE_MS;
	long before;
	int caught;
	bool stirs;

	freezer->thread_id = gettid();
	/* A task that forks and exits at once could slip through a pass; it cannot hide its pids.
	 */
	do {
		sched_yield();
		before = newest_pid();
		caught = before < 0 ? -1 : hold_all(&arena, &signalled);
		stirs = caught > 0 || (caught == 0 && newest_pid() != before);
	} while (stirs && clock_steady_ms() < deadline);
	freezer->cause = caught < 0 ? errno : stirs ? ETIMEDOUT : 0;
	sem_post(&freezer->frozen);
	TEMP_FAILURE_RETRY(sem_wait(&freezer->released));
	list_each(task, &signalled)
		syscall(SYS_tkill, task->id, SIGCONT);
	return NULL;
}

int freezer_hold(struct freezer *freezer, struct error *err)
{
	if (freezer->holds++)
		return 0;
	sem_init(&freezer->frozen, 0, 0);
	sem_init(&freezer->released, 0, 0);
	errno = pthread_create(&freezer->thread, NULL, hold_until_released, freezer);
	if (errno) {
		freezer->holds = 0;
		return fail_errno(err, "cannot freeze the cage");
	}
	TEMP_FAILURE_RETRY(sem_wait(&freezer->frozen));
	errno = freezer->cause;
	return errno ? fail_errno(err, "cannot freeze the cage") : 0;
}

void freezer_release(struct freezer *freezer)
{
	if (freezer->holds == 0 || --freezer->holds)
		return;
	sem_post(&freezer->released);
	pthread_join(freezer->thread, NULL);
	/* A join returns before the kernel has let the tasks go, and a wait would see them stopped.
	 */
	while (tgkill(getpid(), freezer->thread_id, 0) == 0)
		sched_yield();
}
