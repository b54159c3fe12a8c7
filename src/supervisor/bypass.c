#include "supervisor/bypass.h"

#include <fcntl.h>

#include "base/scoped.h"

enum {
	PIPE_SIZE = 1 << 20 /* the most that an ordinary user may ask for, by default */
};

void bypass_widen(int pipe)
{
	if (fcntl(pipe, F_GETPIPE_SZ) < PIPE_SIZE)
		fcntl(pipe, F_SETPIPE_SZ, PIPE_SIZE);
}

bool bypass_open(struct bypass *bypass, int from, int to)
{
	if (bypass->is_tried)
		return bypass->is_open;
	bypass->is_tried = true;
	if (fcntl(to, F_GETPIPE_SZ) < 0 || pipe2(bypass->kept, O_CLOEXEC | O_NONBLOCK) < 0)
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
	ssize_t passed = tee(from, to, PIPE_SIZE, SPLICE_F_NONBLOCK);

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
