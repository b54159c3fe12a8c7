#include "cage/mounts.h"

#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/path.h"

static int change_tree(int tree, const char *path, struct mount_attr change)
{
	return mount_setattr(tree, path, AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof(change));
}

int mount_restrict(int tree, unsigned attributes)
{
	return change_tree(tree, "", (struct mount_attr){ .attr_set = attributes });
}

int mount_copy(int fd, unsigned attributes)
{
	/* A copy of a shared mount would get whatever is mounted on the original, and give back. */
	struct mount_attr change = { .attr_set = attributes, .propagation = MS_PRIVATE };
	scoped(fd) int tree = open_tree(
		fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);

	return tree < 0 || change_tree(tree, "", change) < 0 ? -1 : take_fd(&tree);
}

int mount_attach(int tree, int target)
{
	return move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

int mount_new(const char *type, const char *const *options, unsigned attributes)
{
	scoped(fd) int context = fsopen(type, FSOPEN_CLOEXEC);

	if (context < 0)
		return -1;
	for (; options && *options; options += 2)
		if (fsconfig(context, FSCONFIG_SET_STRING, options[0], options[1], 0) < 0)
			return -1;
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, attributes);
}

int mount_new_proc(unsigned attributes, struct error *err)
{
	int tree = mount_new("proc", NULL, attributes | MOUNT_ATTR_NOEXEC);

	if (tree < 0 && errno == EPERM)
		return fail(
			err, ERR_UNSUPPORTED,
			"cannot mount a private /proc, because a part of the host's is covered, "
			"as in most containers; start durward outside the container");
	return tree < 0 ? fail_errno(err, "cannot mount /proc") : tree;
}

/* On a device, read-only still lets data through; it stops root from changing the mode. */
static unsigned attributes_of(const struct mount *mount)
{
	return MOUNT_ATTR_NOSUID | (mount->devices ? 0 : MOUNT_ATTR_NODEV) |
	       (mount->writable ? 0 : MOUNT_ATTR_RDONLY);
}

static int make_tree(struct arena *arena, const struct mount *mount, struct error *err)
{
	unsigned attributes = attributes_of(mount);
	int tree;

	if (mount->kind == MOUNT_PROC)
		return mount_new_proc(attributes, err);
	if (mount->kind == MOUNT_DEVPTS) {
		const char *options[] = { "mode", "0620", "ptmxmode", "0666", "max", "256", NULL };

		tree = mount_new("devpts", options, attributes);
	} else if (mount->kind == MOUNT_TMPFS) {
		/* An empty file takes no space, but about 1 KiB of the kernel's memory. */
		const char *options[] = { "size", arena_printf(arena, "%" PRId64, mount->size),
					  "nr_inodes",
					  arena_printf(arena, "%" PRId64, mount->size / 8192),
					  NULL };

		tree = mount_new("tmpfs", options, attributes);
	} else {
		/* The plan resolved this path. A symlink in it now is another agent's doing. */
		scoped(fd) int source = open_exact(mount->source, O_PATH);

		tree = source < 0 ? -1 : mount_copy(source, attributes);
	}
	return tree < 0 ? fail_errno(err, "cannot mount %s in the cage", mount->path) : tree;
}

/* The directory that mounts are being made in. A plan is sorted, so neighbours share one. */
struct site {
	struct arena arena;
	int root;
	const char *path;
	int dir;
};

static void release_site(struct site *site)
{
	release_fd(&site->dir);
	release_arena(&site->arena);
}

/* Makes the directory and its parents where they are missing. */
static int open_dir(struct site *site, const char *path)
{
	int fd = open_beneath(site->root, path + 1, O_PATH | O_DIRECTORY);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	scoped(fd) int above = open_dir(site, path_parent(&site->arena, path));
	if (above < 0 || mkdirat(above, path_name(path), 0755) < 0)
		return -1;
	return open_beneath(above, path_name(path), O_PATH | O_DIRECTORY);
}

static int enter_parent(struct site *site, const char *path)
{
	const char *parent = path_parent(&site->arena, path);

	if (site->dir < 0 || strcmp(parent, site->path) != 0) {
		release_fd(&site->dir);
		site->path = parent;
		site->dir = open_dir(site, parent);
	}
	return site->dir;
}

static int make_mount_point(int parent, const char *name, mode_t type)
{
	return S_ISDIR(type) ? mkdirat(parent, name, 0755)
			     : mknodat(parent, name, S_IFREG | 0644, 0);
}

static int allow_writes(const struct landlock *landlock, const struct mount *mount, int tree,
			struct error *err)
{
	if (!mount->writable && !mount->devices)
		return 0;
	return landlock_allow(landlock, tree, mount->devices ? LANDLOCK_DEVICE : LANDLOCK_WRITE,
			      err);
}

static int attach_tree(struct site *site, const struct mount *mount,
		       const struct landlock *landlock, struct error *err)
{
	scoped(fd) int tree = make_tree(&site->arena, mount, err);
	const char *name = path_name(mount->path);
	struct stat st;

	if (tree < 0)
		return -1;
	/* move_mount() follows no symlink of that name. */
	if (fstat(tree, &st) < 0 ||
	    (make_mount_point(site->dir, name, st.st_mode) < 0 && errno != EEXIST) ||
	    move_mount(tree, "", site->dir, name, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return fail_errno(err, "cannot mount %s in the cage", mount->path);
	return allow_writes(landlock, mount, tree, err);
}

/*
 * In half the time, but by names, whose symlinks mount() follows. Here that is safe: only root can
 * change the source, and the mount point is new, in a directory that only pid 1 can reach.
 */
static int bind_system(int parent, const struct mount *bind, const struct landlock *landlock,
		       struct error *err)
{
	struct mount_attr change = { .attr_set = attributes_of(bind) };
	const char *name = path_name(bind->path);

	if (make_mount_point(parent, name, bind->system_type) < 0 || fchdir(parent) < 0 ||
	    mount(bind->source, name, NULL, MS_BIND | MS_REC, NULL) < 0 ||
	    change_tree(parent, name, change) < 0)
		return fail_errno(err, "cannot mount %s in the cage", bind->path);
	if (!bind->devices)
		return 0;
	scoped(fd) int device = open_beneath(parent, name, O_PATH);
	return allow_writes(landlock, bind, device, err);
}

static int build_one(struct site *site, const struct mount *mount, const struct landlock *landlock,
		     struct error *err)
{
	int parent = enter_parent(site, mount->path);
	const char *name = path_name(mount->path);

	if (parent < 0 ||
	    (mount->kind == MOUNT_SYMLINK && symlinkat(mount->source, parent, name) < 0) ||
	    (mount->kind == MOUNT_TEXT &&
	     file_create(parent, name, span_of(mount->source), 0644) < 0))
		return fail_errno(err, "cannot make %s in the cage", mount->path);
	if (mount->kind == MOUNT_SYMLINK || mount->kind == MOUNT_TEXT)
		return 0;
	return mount->system_type ? bind_system(parent, mount, landlock, err)
				  : attach_tree(site, mount, landlock, err);
}

int mounts_new_root(struct error *err)
{
	const char *options[] = { "mode", "0755", NULL };
	scoped(fd) int root = mount_new("tmpfs", options, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
	scoped(fd) int host = open_exact("/", O_PATH);

	/* A mount on top of / hides nothing: absolute paths start beneath it. */
	if (root < 0 || host < 0 || mount_attach(root, host) < 0)
		return fail_errno(err, "cannot make the cage's root");
	return take_fd(&root);
}

int mounts_build(int root, const struct plan *plan, const struct landlock *landlock,
		 struct error *err)
{
	scoped(site) struct site site = { .root = root, .dir = -1 };

	list_each(mount, &plan->mounts)
		if (!mount->is_early && build_one(&site, mount, landlock, err) < 0)
			return -1;
	return 0;
}

int mounts_enter(int root, struct error *err)
{
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };

	if (mount_setattr(root, "", AT_EMPTY_PATH, &read_only, sizeof(read_only)) < 0 ||
	    fchdir(root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
	    umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
		return fail_errno(err, "cannot move into the cage's root");
	return 0;
}

int mounts_share(struct error *err)
{
	if (change_tree(AT_FDCWD, "/", (struct mount_attr){ .propagation = MS_SHARED }) < 0)
		return fail_errno(err, "cannot share the cage's mounts with its programs");
	return 0;
}

int mounts_renew(const struct plan *plan, const struct landlock *landlock, struct error *err)
{
	scoped(fd) int root = open_exact("/", O_PATH);
	scoped(site) struct site site = { .root = root, .dir = -1 };

	/* Or the new ones would appear in every other copy. */
	if (root < 0 || change_tree(root, "", (struct mount_attr){ .propagation = MS_SLAVE }) < 0)
		return fail_errno(err, "cannot part a program's mounts from the cage's");
	list_each(mount, &plan->mounts)
		if ((mount->kind == MOUNT_PROC || mount->kind == MOUNT_DEVPTS) &&
		    build_one(&site, mount, landlock, err) < 0)
			return -1;
	return 0;
}
