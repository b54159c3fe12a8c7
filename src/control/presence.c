#include "control/presence.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/path.h"

#define LIVE_DIR "live"

enum {
	LOOK_AGAIN_MS = 50
};

const char *presence_name(struct arena *arena, const char *run_id)
{
	/* An id read from a tampered row must not lead out of the directory. */
	return arena_printf(arena, LIVE_DIR "/%s", path_name(run_id));
}

static int open_fifo(struct store *store, const char *run_id, int access)
{
	scoped(arena) struct arena arena = { 0 };

	return open_beneath(store_dir(store), presence_name(&arena, run_id), access | O_NONBLOCK);
}

/* Of a failure to open the writing end. */
static bool means_gone(int errnum)
{
	return errnum == ENXIO || errnum == ENOENT;
}

int presence_claim(struct store *store, const char *run_id, struct error *err)
{
	scoped(fd) int dir = dir_ensure(store_dir(store), LIVE_DIR);

	/* For writing too, so that it does not read as ended whenever a visitor leaves. */
	int fd = dir < 0 || mkfifoat(dir, run_id, 0600) < 0 ? -1 : open_fifo(store, run_id, O_RDWR);
	return fd < 0 ? fail_store(store, err) : fd;
}

static void drain(int fd)
{
	char unread[4096];

	while (read(fd, unread, sizeof(unread)) > 0)
		continue;
}

void presence_silence(int fd)
{
	drain(fd);
}

void presence_remove(struct store *store, const char *run_id)
{
	scoped(arena) struct arena arena = { 0 };

	unlinkat(store_dir(store), presence_name(&arena, run_id), 0);
}

bool presence_alive(struct store *store, const char *run_id)
{
	scoped(fd) int fd = open_fifo(store, run_id, O_WRONLY);

	return fd >= 0 || !means_gone(errno);
}

void presence_ring(struct store *store, const char *run_id)
{
	scoped(fd) int fifo = open_fifo(store, run_id, O_WRONLY);
	struct sigaction before;

	/* A write fails if the bell is ringing already or the supervisor is gone: no matter. */
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = SIG_IGN }, &before);
	write_all(fifo, span_of("!"));
	sigaction(SIGPIPE, &before, NULL);
}

void presence_announce(struct store *store, const char *run_id)
{
	scoped(arena) struct arena arena = { 0 };

	utimensat(store_dir(store), presence_name(&arena, run_id), NULL, AT_SYMLINK_NOFOLLOW);
}

void presence_sweep(struct store *store, size_t limit)
{
	scoped(dir) DIR *dir =
		dir_adopt(open_beneath(store_dir(store), LIVE_DIR, O_RDONLY | O_DIRECTORY));

	for (struct dirent *entry; dir && limit && (entry = dir_next(dir)); limit--) {
		scoped(arena) struct arena arena = { 0 };
		const char *name = entry->d_name;

		if (!presence_alive(store, arena_copy(&arena, name, strcspn(name, "."))))
			unlinkat(dirfd(dir), name, 0);
	}
}

int watch_start(struct store *store, const char *run_id, struct watch *out, struct error *err)
{
	out->fifo = open_fifo(store, run_id, O_WRONLY);
	if (out->fifo < 0)
		return means_gone(errno) ? 0 : fail_store(store, err);

	/* By descriptor, since the name may be gone already. */
	out->changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (out->changes < 0 ||
	    inotify_add_watch(out->changes, fd_path(out->fifo).text, IN_ATTRIB) < 0)
		release_fd(&out->changes);
	return 0;
}

void watch_wait(struct watch *watch, int timeout_ms)
{
	/* The writing end of a FIFO reports POLLERR, unasked, when its last reader has gone. */
	struct pollfd signs[] = { { watch->fifo }, { watch->changes, POLLIN } };

	if (watch->fifo < 0)
		return;
	/* Editors often use up the user's inotify instances, and a cancel must work even then. */
	if (watch->changes < 0 && (timeout_ms < 0 || timeout_ms > LOOK_AGAIN_MS))
		timeout_ms = LOOK_AGAIN_MS;
	poll(signs, ARRAY_SIZE(signs), timeout_ms);
	drain(watch->changes);
}

bool watch_is_ignored(const struct watch *watch)
{
	int unread = 0;

	return ioctl(watch->fifo, FIONREAD, &unread) == 0 && unread > 0;
}

void release_watch(struct watch *watch)
{
	release_fd(&watch->fifo);
	release_fd(&watch->changes);
}
