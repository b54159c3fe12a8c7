#include "shell/files/save.h"

#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/id.h"
#include "shell/files/files.h"

/* New content does not inherit privileges, or the old content's signatures. */
#define KEPT_MODE (ACCESSPERMS | S_ISVTX)
static const char *const dropped_attributes[] = { "security.capability", "security.ima",
						  "security.evm" };

/* The new file. It has no name for as long as the file system allows. */
struct draft {
	int dir, fd;
	struct id name;
	bool is_named;
};

static void release_draft(struct draft *draft)
{
	int saved = errno;

	if (draft->is_named)
		unlinkat(draft->dir, draft->name.text, 0);
	release_fd(&draft->fd);
	errno = saved;
}

static int draft_open(struct draft *draft, mode_t mode)
{
	draft->fd = openat(draft->dir, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (draft->fd >= 0 || errno != EOPNOTSUPP)
		return draft->fd;
	draft->fd =
		openat(draft->dir, draft->name.text, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
	draft->is_named = draft->fd >= 0;
	return draft->fd;
}

static int draft_link(const struct draft *draft, const char *name)
{
	return linkat(AT_FDCWD, fd_path(draft->fd).text, draft->dir, name, AT_SYMLINK_FOLLOW);
}

static bool is_dropped(const char *attribute)
{
	array_each(name, dropped_attributes)
		if (strcmp(*name, attribute) == 0)
			return true;
	return false;
}

static int copy_attributes(int from, int to)
{
	scoped(buf) struct buf room = { 0 };
	char *names = buf_reserve(&room, XATTR_LIST_MAX + XATTR_SIZE_MAX);
	char *value = names + XATTR_LIST_MAX;
	ssize_t size = listxattr(fd_path(from).text, names, XATTR_LIST_MAX);

	if (size < 0)
		return errno == ENOTSUP ? 0 : -1;
	/* The draft may have been given the directory's default ACL. */
	fremovexattr(to, "system.posix_acl_access");
	for (const char *name = names; name < names + size; name += strlen(name) + 1) {
		if (is_dropped(name))
			continue;
		ssize_t length = getxattr(fd_path(from).text, name, value, XATTR_SIZE_MAX);
		if (length < 0 || fsetxattr(to, name, value, (size_t)length, 0) < 0)
			return -1;
	}
	return 0;
}

static int copy_metadata(int from, const struct stat *old, int to)
{
	struct stat new;

	if (fstat(to, &new) < 0)
		return -1;
	if ((new.st_uid != old->st_uid || new.st_gid != old->st_gid) &&
	    fchown(to, old->st_uid, old->st_gid) < 0)
		return -1;
	return copy_attributes(from, to) < 0 ? -1 : fchmod(to, old->st_mode & KEPT_MODE);
}

/* Fails with ESTALE if another program has changed the file since it was read. */
static int check_untouched(const struct place *place)
{
	struct stat now;
	bool exists = fstatat(place->dir, place->name, &now, AT_SYMLINK_NOFOLLOW) == 0;

	if (exists == place->exists &&
	    (!exists || (same_file(&now, &place->st) && now.st_size == place->st.st_size &&
			 timespec_ns(now.st_mtim) == timespec_ns(place->st.st_mtim))))
		return 0;
	errno = ESTALE;
	return -1;
}

static int save_by_rename(const struct place *place, int file, struct span content)
{
	scoped(draft) struct draft draft = { .dir = place->dir, .name = id_new(".durward") };

	if (draft_open(&draft, file < 0 ? DEFFILEMODE : S_IRUSR | S_IWUSR) < 0 ||
	    write_all(draft.fd, content) < 0 ||
	    (file >= 0 && copy_metadata(file, &place->st, draft.fd) < 0) ||
	    check_untouched(place) < 0)
		return -1;
	if (!draft.is_named && file < 0)
		return draft_link(&draft, place->name);
	if (!draft.is_named && draft_link(&draft, draft.name.text) < 0)
		return -1;
	draft.is_named = renameat(draft.dir, draft.name.text, draft.dir, place->name) < 0;
	return draft.is_named ? -1 : 0;
}

static int save_in_place(const struct place *place, int file, struct span content)
{
	scoped(fd) int fd = open(fd_path(file).text, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	off_t size = (off_t)content.size;

	if (fd < 0 || check_untouched(place) < 0)
		return -1;
	/* A full disk must show before the first byte is lost. */
	if (size && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) < 0 && errno != EOPNOTSUPP)
		return -1;
	/* Only the owner can do this; for others the kernel does, as they write. */
	if (place->st.st_mode & (S_ISUID | S_ISGID))
		fchmod(fd, place->st.st_mode & KEPT_MODE);
	return write_all(fd, content) < 0 ? -1 : ftruncate(fd, size);
}

/*
 * Whether errno says that no other file can take this one's place: it is a mount point, its
 * directory cannot be written, or its owner, group or ACL is not ours to give.
 */
static bool is_irreplaceable(void)
{
	return errno == EBUSY || errno == EROFS || errno == EACCES || errno == EPERM ||
	       errno == EINVAL;
}

int save(struct request *request, const struct place *place, int file, struct span content,
	 struct error *err)
{
	if (save_by_rename(place, file, content) == 0)
		return 0;
	bool needs_its_place = file >= 0 && is_irreplaceable();

	/* No list or scope has been asked about its other names. */
	if (needs_its_place && place->st.st_nlink > 1)
		return fail(err, ERR_CONFLICT,
			    "cannot write %s: it cannot be replaced, and a write in place would "
			    "change its other hard links",
			    files_shown(request, place->path));
	if (needs_its_place && save_in_place(place, file, content) == 0)
		return 0;
	if (errno == ESTALE)
		return fail(err, ERR_CONFLICT,
			    "another program changed %s meanwhile; nothing was written",
			    files_shown(request, place->path));
	return request_fail(request, "write", place->path, err);
}
