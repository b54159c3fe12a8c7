#include "base/clock.h"

#include <stdio.h>

int64_t timespec_ns(struct timespec time)
{
	/* Unsigned, so that a file dated after the year 2262 wraps without undefined behaviour. */
	return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_ns(now);
}

int64_t clock_wall_ms(void)
{
	return read_clock(CLOCK_REALTIME) / 1000000;
}

int64_t clock_steady_ms(void)
{
	return read_clock(CLOCK_MONOTONIC) / 1000000;
}

int64_t clock_file_ns(void)
{
	return read_clock(CLOCK_REALTIME_COARSE);
}

struct timestamp clock_format(int64_t wall_ms)
{
	time_t seconds = wall_ms / 1000;
	struct timestamp stamp = { 0 };
	struct tm parts = { 0 };

	gmtime_r(&seconds, &parts);
	size_t size = strftime(stamp.text, sizeof(stamp.text) - 6, "%Y-%m-%dT%H:%M:%S", &parts);
	snprintf(stamp.text + size, 6, ".%03uZ", (unsigned)((uint64_t)wall_ms % 1000));
	return stamp;
}

struct timeval timeval_of_ms(int64_t ms)
{
	return (struct timeval){ ms / 1000, ms % 1000 * 1000 };
}
