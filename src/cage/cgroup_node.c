#include "cage/cgroup_node.h"

#include <stdint.h>

#include "base/file.h"
#include "base/text.h"

/* No systemd unit can have a name like this, so a sweep never takes one for a node. */
#define NODE_PREFIX "durward+"

enum {
	CGROUP_FILE_MAX = 1 << 20,
};

/*
 * A node's lock is one byte of its parent directory, chosen by the FNV-1a hash of its name. Nobody
 * can hold a write lock on a directory, so taking the read lock never waits and never fails.
 */
static struct flock lock_of(const char *name, short type)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
	return (struct flock){ .l_type = type, .l_start = (off_t)(hash >> 2), .l_len = 1 };
}

static bool is_abandoned(int parent, const char *name)
{
	struct flock lock = lock_of(name, F_WRLCK);

	return fcntl(parent, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

/* The kernel refuses to remove a cgroup that has a process in it. */
static void remove_with_children(int parent, const char *name)
{
	if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno != EBUSY)
		return;
	scoped(dir) DIR *dir = dir_adopt(open_beneath(parent, name, O_RDONLY | O_DIRECTORY));
	for (struct dirent *entry; dir && (entry = dir_next(dir));)
		if (entry->d_type == DT_DIR)
			unlinkat(dirfd(dir), entry->d_name, AT_REMOVEDIR);
	unlinkat(parent, name, AT_REMOVEDIR);
}

/* Returns whether it saw a cgroup that is not durward's. */
static bool sweep(const char *parent)
{
	bool strangers = false;
	struct stat st;

	/* The usual case: two links mean no subdirectory. */
	if (stat(parent, &st) < 0 || st.st_nlink == 2)
		return false;
	scoped(dir) DIR *dir = opendir(parent);
	for (struct dirent *entry; dir && (entry = dir_next(dir));) {
		if (entry->d_type != DT_DIR)
			continue;
		if (!text_starts(entry->d_name, NODE_PREFIX))
			strangers = true;
		else if (is_abandoned(dirfd(dir), entry->d_name))
			remove_with_children(dirfd(dir), entry->d_name);
	}
	return strangers;
}

void cgroup_node_sweep(const char *parent)
{
	sweep(parent);
}

int cgroup_node_make(struct arena *arena, const char *parent, const char *run,
		     struct cgroup_node *out, struct error *err)
{
	const char *name = arena_printf(arena, NODE_PREFIX "%s", run);
	struct flock lock = lock_of(name, F_RDLCK);
	bool strangers = sweep(parent);

	scoped(fd) int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || fcntl(fd, F_OFD_SETLK, &lock) < 0 ||
	    (mkdirat(fd, name, 0755) < 0 && errno != EEXIST))
		return fail_errno(err, "cannot make a cgroup in %s", parent);
	int dir = open_beneath(fd, name, O_PATH | O_DIRECTORY);
	*out = (struct cgroup_node){ name, parent, take_fd(&fd), dir, strangers };
	return dir < 0 ? fail_errno(err, "cannot open the new cgroup in %s", parent) : 0;
}

void cgroup_node_remove(const struct cgroup_node *node)
{
	if (node->name)
		remove_with_children(node->parent, node->name);
}

void release_cgroup_node(struct cgroup_node *node)
{
	if (!node->name)
		return;
	release_fd(&node->dir);
	release_fd(&node->parent);
	node->name = NULL;
}

const char *cgroup_file(struct arena *arena, int dir, const char *name)
{
	struct span text;
	struct error err;

	return file_read(arena, dir, name, CGROUP_FILE_MAX, &text, &err) < 0 ? NULL : text.data;
}
