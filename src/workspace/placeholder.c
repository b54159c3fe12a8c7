#include "workspace/placeholder.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/id.h"
#include "base/path.h"

/* The git directory itself. libgit2 takes a path for relative only if it has the slash. */
static const char pointer_to_self[] = "./\n";

static bool is_placeholder(int fd, const struct stat *st)
{
	char text[sizeof(pointer_to_self)] = "";

	if (S_ISDIR(st->st_mode))
		return st->st_mode & S_ISVTX;
	return S_ISREG(st->st_mode) && read(fd, text, sizeof(text)) == sizeof(text) - 1 &&
	       strcmp(text, pointer_to_self) == 0;
}

static int make(int dir, const char *name)
{
	if (strcmp(name, "hooks") == 0)
		return mkdirat(dir, name, S_ISVTX | 0755);

	/* Whole or not at all: git gives up on an empty one. */
	struct id draft = id_new("durward");
	if (file_create(dir, draft.text, span_of(pointer_to_self), 0644) < 0)
		return -1;
	int result = linkat(dir, draft.text, dir, name, 0), cause = errno;
	unlinkat(dir, draft.text, 0);
	errno = cause;
	return result;
}

int placeholder_hold(const char *path, int *lock, struct error *err)
{
	scoped(arena) struct arena arena = { 0 };
	scoped(fd) int dir = open_exact(path_parent(&arena, path), O_PATH | O_DIRECTORY);
	struct stat st;

	*lock = -1;
	for (int attempt = 0; dir >= 0 && attempt < 1000; attempt++) {
		scoped(fd) int fd = open_beneath(dir, path_name(path), O_RDONLY | O_NONBLOCK);

		if (fd < 0 && errno == ENOENT &&
		    (make(dir, path_name(path)) == 0 || errno == EEXIST))
			continue;
		if (fd < 0 &&
		    (errno == EACCES || errno == EROFS || errno == EPERM || errno == ELOOP))
			return 0;
		if (fd < 0 || fstat(fd, &st) < 0)
			break;
		if (!is_placeholder(fd, &st))
			return 0;
		/* Without waiting: a caged process could hold the lock for good. */
		if (flock(fd, LOCK_SH | LOCK_NB) < 0) {
			usleep(1000);
		} else if (fstat(fd, &st) == 0 && st.st_nlink > 0) {
			*lock = take_fd(&fd);
			return 0;
		}
	}
	return fail_errno(err, "cannot protect %s", path);
}

void placeholder_drop(const char *path, int lock)
{
	scoped(arena) struct arena arena = { 0 };
	scoped(fd) int dir = open_exact(path_parent(&arena, path), O_PATH | O_DIRECTORY);
	struct stat held, named;

	/* Unlocking first: of two runs that leave together, one must see that it is the last. */
	if (flock(lock, LOCK_UN) == 0 && flock(lock, LOCK_EX | LOCK_NB) == 0 &&
	    fstat(lock, &held) == 0 &&
	    fstatat(dir, path_name(path), &named, AT_SYMLINK_NOFOLLOW) == 0 &&
	    same_file(&held, &named))
		unlinkat(dir, path_name(path), S_ISDIR(held.st_mode) ? AT_REMOVEDIR : 0);
	close(lock);
}
