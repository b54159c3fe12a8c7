#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/text.h"
#include "base/units.h"
#include "shell/exec/exec.h"
#include "shell/serve.h"

enum {
	EXIT_USAGE = 2,
	KEPT_MEMORY = 1 << 20,
};

static const char usage[] =
	"Usage: durward-shell [--spawner FD]\n"
	"\n"
	"Carries out typed operations on files and programs. It reads a manifest and then requests\n"
	"from standard input, as lines of JSON, and denies what the manifest does not name.\n"
	"\n"
	"  --spawner FD  start programs through the spawner of durward's cage\n"
	"  --help        show this help\n"
	"  --version     show the version\n";

static int parse(char **words, int64_t *spawner, struct error *err)
{
	for (; *words; words += 2) {
		if (strcmp(*words, "--spawner") != 0)
			return fail(err, ERR_INVALID, "unknown argument %s; see --help", *words);
		if (count_parse(words[1] ?: "", 3, INT_MAX, spawner, err) < 0)
			return fail_context(err, "--spawner");
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct error err;
	int64_t spawner = -1;

	/* No other process of this user may trace the shell, or reach its descriptors in /proc. */
	prctl(PR_SET_DUMPABLE, 0);
	if (argc > 1 && strcmp(argv[1], "--help") == 0)
		return fputs(usage, stdout) < 0;
	if (argc > 1 && strcmp(argv[1], "--version") == 0)
		return puts("durward-shell " DURWARD_VERSION) < 0;
	if (parse(argv + (argc > 0), &spawner, &err) < 0) {
		say("%s", err.text);
		return EXIT_USAGE;
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* Left alone, malloc raises both to the largest reply so far, and keeps that much. */
	mallopt(M_MMAP_THRESHOLD, KEPT_MEMORY);
	mallopt(M_TRIM_THRESHOLD, KEPT_MEMORY);

	exec_begin((int)spawner);
	int status = shell_serve(&err);
	exec_end();
	if (status < 0)
		say("%s", err.text);
	return status < 0;
}
