#include "supervisor/bypass.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>

#include "base/file.h"

enum {
	PIPE_SIZE = 512 << 10, /* all of a user's pipes share 64 MiB, by default */
	GATHERED_ENOUGH = 64 << 10,
	GATHER_US = 50,
};

void bypass_widen(int pipe)
{
	if (fcntl(pipe, F_GETPIPE_SZ) < PIPE_SIZE)
		fcntl(pipe, F_SETPIPE_SZ, PIPE_SIZE);
}

void bypass_gather(ssize_t moved)
{
	if (moved >= PIPE_BUF && moved < GATHERED_ENOUGH)
		usleep(GATHER_US);
}

bool bypass_open(struct bypass *bypass, int from, int to)
{
	struct stat st;

	if (bypass->is_tried)
		return bypass->is_open;
	bypass->is_tried = true;
	bypass->discards = fstat(to, &st) == 0 && is_null_device(&st);
	if ((!bypass->discards && fcntl(to, F_GETPIPE_SZ) < 0) ||
	    pipe2(bypass->kept, O_CLOEXEC | O_NONBLOCK) < 0)
		return false;
	bypass->null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	bypass->is_open = true;
	bypass_widen(bypass->kept[0]);
	bypass_widen(from);
	bypass_widen(to);
	return true;
}

void bypass_flush(struct bypass *bypass, struct capture *capture)
{
	char piece[CAPTURE_TAIL / 4];
	ssize_t got = 0;

	if (bypass->held > CAPTURE_TAIL)
		got = splice(bypass->kept[0], NULL, bypass->null, NULL, bypass->held - CAPTURE_TAIL,
			     SPLICE_F_NONBLOCK);
	if (got > 0)
		capture_skip(capture, (size_t)got);
	while (bypass->held && (got = read(bypass->kept[0], piece, sizeof(piece))) > 0)
		capture_add(capture, (struct span){ piece, (size_t)got });
	bypass->held = 0;
}

ssize_t bypass_move(struct bypass *bypass, int from, int to, struct capture *capture)
{
	int waiting = 0;
	ssize_t passed = bypass->discards && ioctl(from, FIONREAD, &waiting) == 0
				 ? waiting
				 : tee(from, to, PIPE_SIZE, SPLICE_F_NONBLOCK);

	for (ssize_t left = passed; left > 0;) {
		ssize_t moved =
			splice(from, NULL, bypass->kept[1], NULL, (size_t)left, SPLICE_F_NONBLOCK);

		/* With room for them, the bytes are gone: the command can read its own pipe. */
		if (moved <= 0 && !bypass->held)
			break;
		if (moved <= 0) {
			bypass_flush(bypass, capture);
			continue;
		}
		bypass->held += (size_t)moved;
		left -= moved;
	}
	bypass_gather(passed);
	return passed;
}

void release_bypass(struct bypass *bypass)
{
	if (!bypass->is_open)
		return;
	release_fd(&bypass->kept[0]);
	release_fd(&bypass->kept[1]);
	release_fd(&bypass->null);
}
