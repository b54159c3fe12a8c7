#include "cage/guards.h"

#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "cage/mounts.h"

#define MASKS CAGE_DIR "/masks"
#define EMPTY_FILE MASKS "/file"
#define EMPTY_DIR MASKS "/directory"
#define SEALED_DIR MASKS "/sealed"
#define SHADOWS MASKS "/shadows"

/* Some programs save by removing a file and making it again. That is done within this time. */
enum {
	SAVE_MS = 200
};

struct guard_state {
	int base;	  /* the directory that `path` is relative to */
	const char *path; /* where the guard's mount goes */
	const char *link; /* the symlink that a redirect shows */
	uint64_t mount_id;
	int64_t gone_since_ms; /* 0 while its file is there */
	bool was_missed;
};

struct mount_state {
	int shadow;
	int host_dir; /* of a single file that is not stale yet */
	struct stat file;
};

struct watch {
	const char *path;
	int fd;
	struct stat dir;
};

/* dnotify, because closing an inotify descriptor takes longer than a whole run. */
static int watch_names(int dir)
{
	return fcntl(dir, F_NOTIFY, DN_CREATE | DN_DELETE | DN_MULTISHOT);
}

static bool is_gone(int cause)
{
	return cause == ENOENT || cause == ENOTDIR || cause == ELOOP;
}

static int watch_single_file(struct arena *arena, int root, const struct mount *mount,
			     struct mount_state *state)
{
	state->host_dir = open_exact(path_parent(arena, mount->source), O_RDONLY | O_DIRECTORY);
	if (state->host_dir < 0)
		return errno == EACCES ? 0 : -1;
	if (watch_names(state->host_dir) < 0)
		return -1;
	/* It may have been replaced since it was mounted. */
	kill(getpid(), SIGIO);
	return fstatat(root, mount->path + 1, &state->file, AT_SYMLINK_NOFOLLOW);
}

int guards_prepare(struct arena *arena, const struct plan *plan, int root, struct guards *out,
		   struct error *err)
{
	*out = (struct guards){
		.plan = plan,
		.states = arena_alloc(arena, plan->guards.count * sizeof(*out->states)),
		.mounts = arena_alloc(arena, plan->mounts.count * sizeof(*out->mounts)),
	};
	if ((mkdirat(root, &CAGE_DIR[1], 0755) < 0 && errno != EEXIST) ||
	    mkdirat(root, &MASKS[1], 0) < 0 || mkdirat(root, &EMPTY_DIR[1], 0555) < 0 ||
	    mkdirat(root, &SEALED_DIR[1], 0) < 0 || mkdirat(root, &SHADOWS[1], 0) < 0 ||
	    mknodat(root, &EMPTY_FILE[1], S_IFREG | 0444, 0) < 0)
		return fail_errno(err, "cannot make the cage's masks");
	for (size_t i = 0; i < plan->guards.count; i++) {
		if (plan->guards.items[i].kind != GUARD_REDIRECT)
			continue;
		out->states[i].link = arena_printf(arena, MASKS "/%zu", i);
		if (symlinkat(plan->guards.items[i].target, root, out->states[i].link + 1) < 0)
			return fail_errno(err, "cannot make the cage's masks");
	}
	for (size_t i = 0; i < plan->mounts.count; i++) {
		const struct mount *mount = &plan->mounts.items[i];

		out->mounts[i] = (struct mount_state){ .shadow = -1, .host_dir = -1 };
		if (mount->single_file &&
		    watch_single_file(arena, root, mount, &out->mounts[i]) < 0)
			return fail_errno(err, "cannot watch %s", mount->source);
	}
	return 0;
}

/* Mounts a read-only copy of source on target, and returns the copy. */
static int cover_with(int source, int target)
{
	scoped(fd) int tree = source < 0 || target < 0 ? -1 : mount_copy(source, MOUNT_ATTR_RDONLY);

	return tree < 0 || mount_attach(tree, target) < 0 ? -1 : take_fd(&tree);
}

static int cover_path(const char *source_path, const char *target_path)
{
	scoped(fd) int source = open_exact(source_path, O_PATH);
	scoped(fd) int target = open_exact(target_path, O_PATH);

	return cover_with(source, target);
}

/*
 * The kernel will not rename or remove what is a mount point anywhere in the namespace. A mount
 * in the tree itself would also fail each rename into or out of that directory with EXDEV, so
 * pins go on a second copy of the tree: its shadow. Shadows are stacked, then covered, behind a
 * directory that only pid 1 can enter.
 */
static int place_guards(struct guards *guards)
{
	const struct plan *plan = guards->plan;
	bool shadowed = false;

	for (size_t i = 0; i < plan->guards.count; i++) {
		const struct guard *guard = &plan->guards.items[i];
		struct guard_state *state = &guards->states[i];

		state->base = AT_FDCWD; /* which is the root */
		state->path = guard->path + 1;
		if (guard->kind != GUARD_PIN)
			continue;
		const struct mount *cover = plan_cover(plan, guard->path);
		int *shadow = &guards->mounts[cover - plan->mounts.items].shadow;
		if (*shadow < 0 && (*shadow = cover_path(cover->path, SHADOWS)) < 0)
			return -1;
		state->base = *shadow;
		state->path = path_below(cover->path, guard->path);
		shadowed = true;
	}
	if (!shadowed)
		return 0;
	scoped(fd) int lid = cover_path(SEALED_DIR, SHADOWS);
	return lid < 0 ? -1 : 0;
}

/* Every directory between a guard and its mount: the host may replace any of them. */
static void list_watches(struct arena *arena, struct guards *guards)
{
	struct strings dirs = { 0 };

	list_each(guard, &guards->plan->guards) {
		const struct mount *cover = plan_cover(guards->plan, guard->path);

		for (const char *dir = guard->path;
		     cover->kind == MOUNT_BIND && strcmp(dir, cover->path) != 0;) {
			dir = path_parent(arena, dir);
			list_add(arena, &dirs, dir);
		}
	}
	strings_sort(&dirs);
	list_each(dir, &dirs)
		list_add(arena, &guards->watches, (struct watch){ *dir, -1 });
}

static int renew_watches(struct guards *guards, struct error *err)
{
	list_each(watch, &guards->watches) {
		struct stat now;

		if (watch->fd >= 0 && lstat(watch->path, &now) == 0 && same_file(&now, &watch->dir))
			continue;
		release_fd(&watch->fd);
		watch->fd = open_exact(watch->path, O_RDONLY | O_DIRECTORY);
		if (watch->fd < 0 && (is_gone(errno) || errno == EACCES))
			continue;
		if (watch->fd < 0 || watch_names(watch->fd) < 0 ||
		    fstat(watch->fd, &watch->dir) < 0)
			return fail_errno(err, "cannot watch %s", watch->path);
	}
	return 0;
}

static int describe(int fd, struct statx *out)
{
	return statx(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_MNT_ID, out);
}

/* Returns 1 if the guard's file is bare, and leaves it open in *file; 0 if it is not; or -1. */
static int find_bare(struct guards *guards, size_t index, int *file, struct statx *st,
		     struct error *err)
{
	struct guard_state *state = &guards->states[index];

	*file = open_beneath(state->base, state->path, O_PATH | O_NOFOLLOW);
	if (*file < 0 && is_gone(errno)) {
		state->gone_since_ms = state->gone_since_ms ?: clock_steady_ms();
		return 0;
	}
	if (*file < 0 || describe(*file, st) < 0)
		return fail_errno(err, "cannot look at %s", guards->plan->guards.items[index].path);
	bool is_bare =
		!(st->stx_attributes & STATX_ATTR_MOUNT_ROOT) || st->stx_mnt_id != state->mount_id;

	if (is_bare && state->gone_since_ms)
		state->was_missed = clock_steady_ms() - state->gone_since_ms > SAVE_MS;
	state->gone_since_ms = 0;
	return is_bare;
}

/* What the guard shows in place of the file, or NULL for the file itself. */
static const char *mask_for(const struct guard *guard, const struct guard_state *state, mode_t mode)
{
	if (guard->kind == GUARD_REDIRECT && !S_ISDIR(mode))
		return state->link;
	if (guard->kind < GUARD_HIDE)
		return NULL;
	if (!S_ISDIR(mode))
		return EMPTY_FILE;
	return guard->kind == GUARD_SEAL ? SEALED_DIR : EMPTY_DIR;
}

int guards_restore(struct guards *guards, size_t index, struct error *err)
{
	const struct guard *guard = &guards->plan->guards.items[index];
	struct guard_state *state = &guards->states[index];
	scoped(fd) int file = -1;
	struct statx st;
	int bare = find_bare(guards, index, &file, &st, err);

	if (bare <= 0)
		return bare;
	const char *mask_path = mask_for(guard, state, st.stx_mode);
	scoped(fd) int mask = mask_path ? open_exact(mask_path, O_PATH | O_NOFOLLOW) : -1;
	scoped(fd) int tree = cover_with(mask_path ? mask : file, file);
	/* The host has replaced the file once more, and the watch has said so. */
	if (tree < 0 && errno == ENOENT && (!mask_path || mask >= 0))
		return guards_restore(guards, index, err);
	if (tree < 0 || describe(tree, &st) < 0)
		return fail_errno(err, "cannot protect %s", guard->path);
	bool was_missed = state->was_missed;

	state->mount_id = st.stx_mnt_id;
	state->was_missed = false;
	return was_missed ? GUARD_ON_NEW_FILE : GUARD_ON_SAVED_FILE;
}

int guards_install(struct arena *arena, struct guards *guards, struct error *err)
{
	if (place_guards(guards) < 0)
		return fail_errno(err, "cannot pin the protected paths");
	list_watches(arena, guards);
	if (renew_watches(guards, err) < 0)
		return -1;
	for (size_t i = 0; i < guards->plan->guards.count; i++)
		if (guards_restore(guards, i, err) < 0)
			return -1;
	return 0;
}

int guards_renew(struct guards *guards, struct error *err)
{
	for (size_t i = 0; i < guards->plan->guards.count; i++)
		if (path_within("/proc", guards->plan->guards.items[i].path) &&
		    guards_restore(guards, i, err) < 0)
			return -1;
	return 0;
}

int guards_check(struct guards *guards, struct error *err)
{
	int bare = renew_watches(guards, err);

	for (size_t i = 0; bare == 0 && i < guards->plan->guards.count; i++) {
		scoped(fd) int file = -1;
		struct statx st;

		bare = find_bare(guards, i, &file, &st, err);
	}
	return bare;
}

bool guards_grant_went_stale(struct guards *guards, size_t index)
{
	const struct mount *mount = &guards->plan->mounts.items[index];
	struct mount_state *state = &guards->mounts[index];
	struct stat now;

	if (state->host_dir < 0 ||
	    fstatat(state->host_dir, path_name(mount->source), &now, AT_SYMLINK_NOFOLLOW) < 0 ||
	    same_file(&now, &state->file))
		return false;
	release_fd(&state->host_dir);
	/* A write would go to a file that has no name. One that is open already cannot be stopped.
	 */
	scoped(fd) int tree = open_exact(mount->path, O_PATH);
	mount_restrict(tree, MOUNT_ATTR_RDONLY);
	return true;
}
