#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/scoped.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/complete.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "supervisor/supervisor.h"

/* With a standard stream closed, the next file opened would take its place: the database, say. */
static int fill_standard_streams(struct error *err)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) != fd)
			return fail_errno(err, "cannot open /dev/null");
	return 0;
}

static int dispatch(struct arena *arena, char *const *words, struct error *err)
{
	const struct command *command;
	struct args args = { 0 };

	if (!words[0] || strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0) {
		help_print_overview();
		return words[0] ? 0 : EXIT_REFUSED;
	}
	if (strcmp(words[0], "--version") == 0) {
		puts("durward " DURWARD_VERSION);
		return 0;
	}
	/* These two are for the build and for shells. */
	if (strcmp(words[0], "--manual") == 0) {
		manual_print(arena);
		return 0;
	}
	if (strcmp(words[0], "--complete") == 0) {
		complete_print(arena, words + 1);
		return 0;
	}
	if (command_find(arena, words[0], &command, err) < 0 ||
	    command_parse(arena, command, words + 1, &args, err) < 0)
		return -1;
	if (args_value(&args, "help")) {
		help_print_command(arena, command);
		return 0;
	}
	return command->act(arena, &args, err);
}

int main(int argc, char **argv)
{
	scoped(arena) struct arena arena = { 0 };
	struct error err = { 0 };
	int status = fill_standard_streams(&err);

	if (status == 0)
		status = dispatch(&arena, argv + (argc > 0), &err);
	if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
		status = fail_errno(&err, "cannot write to standard output");
	if (status >= 0)
		return status;
	say("%s", err.text);
	return EXIT_REFUSED;
}
