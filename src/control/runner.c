#include "control/runner.h"

#include <stdint.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"

#define PROGRAM "/proc/self/exe"
#define CACHE "runner"

int runner_digest(int state, struct digest *out, struct error *err)
{
	const size_t digits = sizeof(out->hex) - 1;
	scoped(arena) struct arena arena = { 0 };
	struct error no_cache;
	struct span cached;
	struct stat st;

	if (stat(PROGRAM, &st) < 0)
		return fail_errno(err, "cannot find durward's own program at " PROGRAM);

	/* Unlike mtime, ctime cannot be set back after a change. */
	const char *identity = arena_printf(&arena, " %ju %ju %jd %jd\n", (uintmax_t)st.st_dev,
					    (uintmax_t)st.st_ino, (intmax_t)st.st_size,
					    (intmax_t)timespec_ns(st.st_ctim));
	if (file_read(&arena, state, CACHE, 256, &cached, &no_cache) == 0 &&
	    strspn(cached.data, "0123456789abcdef") == digits &&
	    strcmp(cached.data + digits, identity) == 0) {
		*(char *)mempcpy(out->hex, cached.data, digits) = '\0';
		return 0;
	}

	scoped(fd) int fd = open(PROGRAM, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || digest_fd(fd, out) < 0)
		return fail_errno(err, "cannot read durward's own program");

	/* If this fails, the next launch computes it again. */
	file_replace(state, CACHE, span_of(arena_printf(&arena, "%s%s", out->hex, identity)), 0600);
	return 0;
}
