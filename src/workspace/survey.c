#include "workspace/survey.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/processors.h"
#include "codec/digest.h"
#include "workspace/names.h"

/* The letters of a directory's notes. */
enum {
	NOTE_DIRECTORY = 'd',
	NOTE_NOTABLE = 'n',
	NOTE_SOCKET = 's',
};

enum {
	EFFORT_OF_OPENING = 30,
	BATCH_MAX = 2048,
};

struct stop {
	const char *path; /* below the root */
	int depth;
	bool in_dependency, in_git;
};

/* A stop, and what one stat found there. */
struct sight {
	struct stop stop;
	struct stat st;
	int errnum;
};

struct tour {
	struct arena *arena;
	struct arena scratch;
	const struct survey_scope *scope;
	struct survey *survey;
	int root;
	dev_t device; /* of the root */
	uid_t self;
	struct {
		LIST_OF(struct stop);
	} stops;
	struct sight *batch;
};

static const char *absolute(struct tour *tour, const char *path)
{
	return path_join(tour->arena, tour->scope->root, arena_strdup(tour->arena, path));
}

static bool is_fresh(const struct tour *tour, const struct stat *st)
{
	/* Some file systems keep whole seconds only. */
	int64_t slack = st->st_ctim.tv_nsec ? 0 : 2000000000;

	return tour->scope->since && timespec_ns(st->st_ctim) + slack >= tour->scope->since;
}

static int list_directory(struct tour *tour, const struct stop *stop, struct buf *notes)
{
	scoped(dir) DIR *dir =
		dir_adopt(open_beneath(tour->root, stop->path, O_RDONLY | O_DIRECTORY));
	size_t effort = EFFORT_OF_OPENING;
	struct stat st;

	if (!dir || fstat(dirfd(dir), &st) < 0)
		return -1;
	for (struct dirent *entry; (errno = 0, entry = dir_next(dir)); effort++) {
		if (name_is_notable(entry->d_name))
			memo_note(notes, NOTE_NOTABLE, entry->d_name);
		if (entry->d_type == DT_DIR || entry->d_type == DT_SOCK)
			memo_note(notes, entry->d_type == DT_DIR ? NOTE_DIRECTORY : NOTE_SOCKET,
				  entry->d_name);
	}
	if (errno)
		return -1;
	if (!stop->in_dependency || tour->scope->thorough)
		memo_add(&tour->survey->memo, dirfd(dir), &st, buf_span(notes), effort);
	return 0;
}

/* Among dependencies, only a repository that was made or set up during the run is of interest. */
static bool is_new_repository(struct tour *tour, const struct stop *stop, const char *name)
{
	/* Not the directory itself, which even `git status` changes. */
	static const char *const parts[] = { "", "hooks", "config", "commondir" };
	const char *git_dir = path_join(&tour->scratch, stop->path, name);
	struct stat st;

	array_each(part, parts)
		if (strcasecmp(name, ".git") == 0 &&
		    fstatat(tour->root, path_join(&tour->scratch, git_dir, *part), &st,
			    AT_SYMLINK_NOFOLLOW) == 0 &&
		    is_fresh(tour, &st) && (**part || !S_ISDIR(st.st_mode)))
			return true;
	return false;
}

static void plan_stop(struct tour *tour, const struct stop *from, const char *name)
{
	const char *here = path_name(*from->path ? from->path : tour->scope->root);
	bool at_git = strcmp(here, ".git") == 0;
	struct stop stop = { NULL, from->depth + 1, from->in_dependency, from->in_git || at_git };
	struct stat st;

	if (stop.depth > tour->scope->depth ||
	    (at_git && !from->in_git && strcmp(name, "modules") != 0 &&
	     strcmp(name, "worktrees") != 0))
		return;
	stop.path = path_join(&tour->scratch, from->path, name);
	if (!*from->path)
		stop.path = arena_strdup(&tour->scratch, name);
	if (!stop.in_dependency && !stop.in_git && name_is_dependency(name)) {
		if (!tour->scope->since ||
		    fstatat(tour->root, stop.path, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !(tour->scope->thorough || is_fresh(tour, &st)))
			return;
		stop.in_dependency = true;
	}
	list_add(&tour->scratch, &tour->stops, stop);
}

static void follow_notes(struct tour *tour, const struct stop *stop, struct span notes)
{
	struct arena *arena = tour->arena;

	note_each(note, notes) {
		const char *name = note + 1;

		if (*note == NOTE_DIRECTORY)
			plan_stop(tour, stop, name);
		else if (*note == NOTE_SOCKET)
			list_add(arena, &tour->survey->sockets,
				 path_join(arena, absolute(tour, stop->path), name));
		else if (!stop->in_dependency || is_new_repository(tour, stop, name))
			list_add(arena, &tour->survey->findings,
				 (struct finding){ absolute(tour, stop->path),
						   arena_strdup(arena, name), stop->depth });
	}
}

/* An agent can lock a directory of its own to hide what is in it, and unlock it later. */
static bool is_locked(struct tour *tour, const char *path, const struct stat *st)
{
	const mode_t needed = S_IRUSR | S_IXUSR;

	if (st->st_uid != tour->self || (st->st_mode & needed) == needed)
		return false;
	scoped(fd) int dir = open_beneath(tour->root, path, O_PATH | O_DIRECTORY);
	if (!is_fresh(tour, st) || chmod(fd_path(dir).text, (st->st_mode & ALLPERMS) | needed) < 0)
		return true;
	list_add(tour->arena, &tour->survey->reopened, absolute(tour, path));
	return false;
}

/* As in a chroot that is being built: through these, root would reach the host's kernel. */
static bool is_kernels(struct tour *tour, const char *path, const struct stat *st)
{
	static const long types[] = { BINFMTFS_MAGIC,	  BPF_FS_MAGIC,	    CGROUP2_SUPER_MAGIC,
				      CGROUP_SUPER_MAGIC, DEBUGFS_MAGIC,    DEVPTS_SUPER_MAGIC,
				      EFIVARFS_MAGIC,	  PROC_SUPER_MAGIC, SECURITYFS_MAGIC,
				      SYSFS_MAGIC,	  TRACEFS_MAGIC };
	struct statfs system = { 0 };

	if (!tour->device)
		tour->device = st->st_dev;
	if (st->st_dev == tour->device)
		return false;
	scoped(fd) int dir = open_beneath(tour->root, path, O_PATH);
	fstatfs(dir, &system);
	array_each(type, types)
		if (system.f_type == *type)
			return true;
	return false;
}

/* Runs on any thread. */
static void look(void *context, size_t index)
{
	const struct tour *tour = context;
	struct sight *sight = &tour->batch[index];
	const char *path = *sight->stop.path ? sight->stop.path : ".";

	sight->errnum = fstatat(tour->root, path, &sight->st, AT_SYMLINK_NOFOLLOW) < 0 ? errno : 0;
}

/* These calls are nearly all the cost of surveying a large tree that has not changed. */
static size_t take_batch(struct tour *tour)
{
	size_t count = MIN(tour->stops.count, BATCH_MAX);

	tour->batch = must_have(realloc(tour->batch, count * sizeof(*tour->batch)));
	for (size_t i = 0; i < count; i++)
		tour->batch[i].stop = tour->stops.items[--tour->stops.count];
	processors_share(count, look, tour);
	return count;
}

static int visit(struct tour *tour, const struct sight *sight, struct error *err)
{
	const struct stop *stop = &sight->stop;
	const char *path = *stop->path ? stop->path : ".";
	scoped(buf) struct buf listed = { 0 };
	struct stat st = sight->st;
	struct span notes;

	errno = sight->errnum;
	if (!errno) {
		if (is_kernels(tour, path, &st) || is_locked(tour, path, &st)) {
			list_add(tour->arena, &tour->survey->barred, absolute(tour, stop->path));
			return 0;
		}
		bool known = memo_find(&tour->survey->memo, &st, &notes);
		if (known || list_directory(tour, stop, &listed) == 0) {
			follow_notes(tour, stop, known ? notes : buf_span(&listed));
			return 0;
		}
	}
	if (errno == EACCES && faccessat(tour->root, path, X_OK, 0) == 0)
		list_add(tour->arena, &tour->survey->barred, absolute(tour, stop->path));
	/* It is gone, closed to this user, or deeper than any path can reach. */
	if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES ||
	    errno == ENAMETOOLONG)
		return 0;
	return fail_errno(err, "cannot list %s", absolute(tour, stop->path));
}

/* The notes depend on which names are notable, so each set of names has memos of its own. */
static const char *memo_path(struct arena *arena, const struct survey_scope *scope)
{
	scoped(buf) struct buf key = { 0 };

	buf_printf(&key, "%s %d %d %s ", DURWARD_VERSION, scope->depth, scope->thorough,
		   scope->root);
	buf_puts(&key, names_digest()->hex);
	return arena_printf(arena, "%s/%.32s", scope->memo_dir, digest_of(buf_span(&key)).hex);
}

int survey_take(struct arena *arena, const struct survey_scope *scope, struct survey *out,
		struct error *err)
{
	scoped(fd) int root = open_exact(scope->root, O_PATH | O_DIRECTORY);
	struct tour tour = { arena, .scope = scope, .survey = out, .root = root,
			     .self = geteuid() };
	int result = 0;

	out->root = scope->root;
	memo_open(&out->memo, memo_path(arena, scope));
	if (root < 0)
		return fail_errno(err, "cannot open %s", scope->root);
	list_add(&tour.scratch, &tour.stops, (struct stop){ "" });
	for (size_t count = 0; result == 0 && tour.stops.count;) {
		size_t taken = take_batch(&tour);

		/* After a run there is no limit: an agent could pass it on purpose. */
		if ((count += taken) > SURVEY_DIRECTORIES_MAX && !scope->since)
			result = fail(err, ERR_LIMIT,
				      "%s has more than %d directories; choose a part of it",
				      scope->root, SURVEY_DIRECTORIES_MAX);
		for (size_t i = 0; result == 0 && i < taken; i++)
			result = visit(&tour, &tour.batch[i], err);
	}
	free(tour.batch);
	release_arena(&tour.scratch);
	return result;
}

bool survey_reaches(const char *relative_path)
{
	scoped(arena) struct arena arena = { 0 };
	struct strings names = strings_split(&arena, relative_path, '/');

	list_each(name, &names)
		if (name_is_dependency(*name) ||
		    (strcmp(*name, ".git") == 0 && name != &names.items[names.count - 1]))
			return false;
	return true;
}

void release_survey(struct survey *survey)
{
	release_memo(&survey->memo);
}
