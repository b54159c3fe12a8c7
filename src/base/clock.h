/* Time. Wall time is for the record; durations use the steady clock. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

int64_t clock_wall_ms(void);
int64_t clock_steady_ms(void);

/* The clock that stamps files: whatever changes from now on has a ctime no earlier than this. */
int64_t clock_file_ns(void);

int64_t timespec_ns(struct timespec time);
struct timeval timeval_of_ms(int64_t ms);

struct timestamp {
	char text[32];
};

/* "2027-01-02T18:04:54.120Z" */
struct timestamp clock_format(int64_t wall_ms);
