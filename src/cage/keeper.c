#include "cage/keeper.h"

#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/file.h"
#include "cage/channel.h"
#include "cage/lockdown.h"
#include "cage/mounts.h"

struct keeper {
	int channel, signals;
	posix_spawnattr_t attributes;
	pid_t program; /* or 0 */
	bool is_retired;
};

static int confine(const struct keeper_setup *setup, struct error *err)
{
	if (cgroup_join(setup->cgroup) < 0)
		return fail_errno(err, "cannot enter the run's cgroup");
	if (mounts_renew(setup->plan, setup->landlock, err) < 0 ||
	    guards_renew(setup->guards, err) < 0)
		return -1;
	return lockdown(LOCKDOWN_KEEPER, setup->plan->task_limit, setup->landlock, err);
}

/* Its parent's descriptors lead to the supervisor, to the cgroup and to the host's directories. */
static int keep_only_channel(struct keeper *keeper)
{
	if (dup2(keeper->channel, 0) < 0)
		return -1;
	keeper->channel = 0;
	return fcntl(0, F_SETFD, FD_CLOEXEC) < 0 ? -1 : close_range(1, ~0U, 0);
}

static int prepare(struct keeper *keeper, const struct keeper_setup *setup, struct error *err)
{
	sigset_t heard;

	if (confine(setup, err) < 0)
		return -1;
	sigemptyset(&heard);
	sigaddset(&heard, SIGCHLD);
	sigaddset(&heard, KEEPER_RETIRE);
	umask(setup->umask);
	if (keep_only_channel(keeper) < 0 || sigprocmask(SIG_SETMASK, &heard, NULL) < 0 ||
	    (keeper->signals = signalfd(-1, &heard, SFD_CLOEXEC)) < 0 ||
	    setrlimit(RLIMIT_NOFILE, &setup->file_limit) < 0)
		return fail_errno(err, "cannot prepare to start programs");
	posix_spawnattr_init(&keeper->attributes);
	posix_spawnattr_setflags(&keeper->attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&keeper->attributes, &setup->signal_mask);
	return 0;
}

struct invocation {
	const char *directory, *file;
	char **argv, **env;
};

static int read_invocation(struct arena *arena, int fd, int argc, struct invocation *out,
			   struct error *err)
{
	struct strings places = { 0 }, argv = { 0 }, env = { 0 };
	struct span words;

	if (read_all(arena, fd, KEEPER_WORDS_MAX, &words, err) < 0)
		return -1;
	for (const char *at = words.data; at < words.data + words.size; at += strlen(at) + 1) {
		struct strings *list = places.count < 2		? &places
				       : (int)argv.count < argc ? &argv
								: &env;

		list_add(arena, list, at);
	}
	if (!argv.count)
		return fail(err, ERR_INVALID, "the order names no program");
	*out = (struct invocation){ places.items[0], places.items[1], strings_vector(arena, &argv),
				    strings_vector(arena, &env) };
	return 0;
}

/*
 * By name, because a descriptor from the shell would lead, by "..", to the shell's /proc. The name
 * that the kernel gives back differs if a symlink was put on the way since the shell looked.
 */
static int enter_directory(const char *path, struct error *err)
{
	char reached[PATH_MAX];

	if (chdir(path) < 0 || !getcwd(reached, sizeof(reached)))
		return fail_errno(err, "cannot enter %s", path);
	if (strcmp(reached, path) != 0)
		return fail(err, ERR_CONFLICT, "%s was replaced as the program started", path);
	return 0;
}

/* Returns 0 or an errno. Descriptors arrive in rising order, so no copy overwrites a later one. */
static int spawn(struct keeper *keeper, const struct invocation *invocation, const int *streams)
{
	posix_spawn_file_actions_t actions;
	int cause = posix_spawn_file_actions_init(&actions);

	for (int fd = 0; fd <= STDERR_FILENO && !cause; fd++)
		cause = posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
	if (!cause)
		cause = posix_spawn(&keeper->program, invocation->file, &actions,
				    &keeper->attributes, invocation->argv, invocation->env);
	posix_spawn_file_actions_destroy(&actions);
	return cause;
}

static void run(struct keeper *keeper, int argc, const struct passed_fds *passed)
{
	scoped(arena) struct arena arena = { 0 };
	struct message report = { REPORT_FAILED };
	struct invocation invocation;

	if (read_invocation(&arena, passed->fds[KEEPER_WORDS_FD], argc, &invocation,
			    &report.error) == 0 &&
	    enter_directory(invocation.directory, &report.error) == 0) {
		report.number = spawn(keeper, &invocation, passed->fds);
		report.type = report.number ? REPORT_EXEC_FAILED : REPORT_STARTED;
	}
	channel_send(keeper->channel, &report, -1);
}

/* Returns false once the shell is gone. */
static bool obey(struct keeper *keeper)
{
	scoped(passed_fds) struct passed_fds passed = { 0 };
	struct message order;

	if (!channel_receive_fds(keeper->channel, &order, &passed))
		return false;
	if (order.type == ORDER_SIGNAL_ALL)
		kill(-1, order.number);
	else if (order.type == ORDER_RUN && !keeper->program && passed.count > KEEPER_WORDS_FD)
		run(keeper, order.number, &passed);
	else
		return false;
	return true;
}

/* Every process in the namespace descends from the keeper, and none can fork past the kill. */
static void empty_namespace(void)
{
	if (waitpid(-1, NULL, WNOHANG | __WALL) < 0)
		return;
	kill(-1, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR)
		continue;
}

static void reap(struct keeper *keeper)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
		/* A program that asks to be traced by its parent has its stops reported too. */
		if (pid != keeper->program || WIFSTOPPED(status))
			continue;
		empty_namespace();
		keeper->program = 0;
		channel_tell(keeper->channel, REPORT_EXITED, status);
		return;
	}
}

static void serve(struct keeper *keeper)
{
	struct pollfd sources[] = { { keeper->signals, POLLIN }, { keeper->channel, POLLIN } };

	while (keeper->program || !keeper->is_retired) {
		struct signalfd_siginfo info;

		if (TEMP_FAILURE_RETRY(poll(sources, ARRAY_SIZE(sources), -1)) < 0)
			return;
		if (sources[0].revents && read(keeper->signals, &info, sizeof(info)) > 0) {
			keeper->is_retired |= info.ssi_signo == KEEPER_RETIRE;
			reap(keeper);
		}
		/* A flood of signals must not put off the order to kill their sender. */
		if (sources[1].revents && (keeper->program || !sources[0].revents) && !obey(keeper))
			return;
	}
	channel_tell(keeper->channel, REPORT_RETIRED, 0);
}

void keeper_main(const struct keeper_setup *setup, int channel)
{
	struct keeper keeper = { channel };
	struct message report = { REPORT_READY };

	if (prepare(&keeper, setup, &report.error) < 0)
		report.type = REPORT_FAILED;
	if (channel_send(keeper.channel, &report, -1) == 0 && report.type == REPORT_READY)
		serve(&keeper);
	/* The kernel kills whatever outlives pid 1. */
	_exit(0);
}
