/* Asking systemd for a cgroup. `systemd-run --scope` moves itself there and execs its command. */
#include "cage/cgroup.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/list.h"

/* Holds the process id, which an exec keeps, so that it means nothing to a descendant. */
#define ASKED_VARIABLE "DURWARD_SCOPE_PID"

enum {
	COMMAND_LINE_MAX = 16 << 20,
};

/* Not by PATH, which may lead into a workspace that an agent has written to. */
static const char *find_systemd_run(void)
{
	static const char *const places[] = {
		"/usr/bin/systemd-run",
		"/bin/systemd-run",
		"/run/current-system/sw/bin/systemd-run",
	};

	if (access("/run/systemd/system", F_OK) < 0)
		return NULL;
	array_each(place, places)
		if (access(*place, X_OK) == 0)
			return *place;
	return NULL;
}

/* Whether the command succeeds with --version as its last word. It reads and prints nothing. */
static bool answers_version(struct arena *arena, struct strings command)
{
	posix_spawn_file_actions_t actions;
	pid_t child;
	int status;

	list_add(arena, &command, "--version");
	char **argv = strings_vector(arena, &command);
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	int errnum = posix_spawn(&child, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return !errnum && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

static struct strings scope_command(struct arena *arena, const char *systemd_run,
				    const char *program)
{
	/* Without a description, the journal would get the whole command line. */
	static const char *const flags[] = {
		"--scope",
		"--quiet",
		"--collect",
		"--no-ask-password",
		"--description=durward",
		"--property=Delegate=yes",
	};
	struct strings command = { 0 };

	list_add(arena, &command, systemd_run);
	/* A systemd that is too old for this flag does not expand a scope's arguments anyway. */
	list_add(arena, &command, "--expand-environment=no");
	if (!answers_version(arena, command))
		command.count--;
	list_add(arena, &command, geteuid() == 0 ? "--system" : "--user");
	array_each(flag, flags)
		list_add(arena, &command, *flag);
	list_add(arena, &command, "--");
	list_add(arena, &command, program);
	return command;
}

void cgroup_reexec_in_scope(struct arena *arena)
{
	const char *pid = arena_printf(arena, "%d", getpid());
	const char *systemd_run = find_systemd_run();
	const char *program = link_read(arena, AT_FDCWD, "/proc/self/exe");
	struct span line;
	struct error err;

	if (strcmp(getenv(ASKED_VARIABLE) ?: "", pid) == 0 || !systemd_run || !program ||
	    file_read(arena, AT_FDCWD, "/proc/self/cmdline", COMMAND_LINE_MAX, &line, &err) < 0)
		return;

	/* A trial first: after the exec, a failure would pass for the command's own. */
	struct strings command = scope_command(arena, systemd_run, program);
	if (!answers_version(arena, command) || setenv(ASKED_VARIABLE, pid, 1) < 0)
		return;
	for (const char *word = line.data; (word += strlen(word) + 1) < line.data + line.size;)
		list_add(arena, &command, word);
	execv(systemd_run, strings_vector(arena, &command));
}
