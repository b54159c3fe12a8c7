/* From the text of a request to a file: the path lists, the write scopes, and no symlink. */
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/trail.h"
#include "shell/request.h"

static const struct explanation {
	int errnum;
	enum error_kind kind;
	const char *text;
} explanations[] = {
	{ ENOTDIR, ERR_NOT_FOUND, "a part of its path is not a directory" },
	{ EEXIST, ERR_CONFLICT, "it exists already, and is never overwritten" },
	{ EAGAIN, ERR_CONFLICT, "another program holds a lease on it; try again" },
	{ EROFS, ERR_SYSTEM, "it is protected, or lies in a place that is mounted read-only" },
	{ EBUSY, ERR_SYSTEM, "it is held in place by a mount, which protects or grants it" },
	{ EXDEV, ERR_SYSTEM, "the two places are separate mounts or grants; copy it instead" },
	{ ENOSPC, ERR_SYSTEM, "the disk is full" },
	{ EDQUOT, ERR_SYSTEM, "the disk quota is used up" },
};

const char *request_shown(struct arena *arena, const struct charter *charter, const char *path)
{
	const char *below = path_below(charter->cwd, path) ?: path;

	return path_quote(arena, *below ? below : ".");
}

/* The end of the last ".." component, or NULL. */
static const char *last_climb(const char *path)
{
	const char *end = NULL;

	for (const char *at = path; (at = strstr(at, "/..")); at++)
		if (!at[3] || at[3] == '/')
			end = at + 3;
	return end;
}

static int fail_symlink(struct request *request, const char *path, const char *shown,
			struct error *err)
{
	struct arena *arena = &request->arena;
	bool keeps_name = request->means_links && last_climb(path) != strchr(path, '\0');
	struct trail trail = trail_follow(arena, keeps_name ? path_parent(arena, path) : path);
	const char *resolved = trail.end ?: trail.aim;

	if (!resolved)
		return fail(err, ERR_SYSTEM, "%s leads into a loop of symlinks", shown);
	if (last_climb(resolved))
		return fail(err, ERR_NOT_FOUND, "%s leads through something missing", shown);
	resolved = path_join(arena, resolved, keeps_name ? path_name(path) : "");
	resolved = path_quote(arena, path_clean(arena, resolved));
	request->code = "symlink";
	json_set_text(request->result, "path", shown);
	json_set_text(request->result, "resolved", resolved);
	return fail(err, ERR_REFUSED, "%s passes through a symlink, and leads to %s", shown,
		    resolved);
}

int request_fail(struct request *request, const char *verb, const char *path, struct error *err)
{
	int errnum = errno;
	const char *shown = request_shown(&request->arena, request->charter, path);

	if (errnum == ELOOP)
		return fail_symlink(request, path, shown, err);
	if (errnum == ENOENT)
		return fail(err, ERR_NOT_FOUND, "%s does not exist", shown);
	array_each(known, explanations)
		if (known->errnum == errnum)
			return fail(err, known->kind, "cannot %s %s: %s", verb, shown, known->text);
	errno = errnum;
	return fail_errno(err, "cannot %s %s", verb, shown);
}

bool charter_may_read(const struct charter *charter, const char *path)
{
	return path_find_tree(&charter->write, path) || path_find_tree(&charter->read, path);
}

static int deny_unlisted(struct request *request, const char *path, enum reach reach,
			 struct error *err)
{
	const struct charter *charter = request->charter;
	const struct strings *trees = reach == REACH_READ ? &charter->read : &charter->write;
	scoped(buf) struct buf allowed = { 0 };

	list_each(tree, trees)
		buf_printf(&allowed, "%s%s", allowed.size ? ", " : ": ",
			   path_quote(&request->arena, *tree));
	error_set(err, ERR_REFUSED, "%s lies outside the places that may be %s%s",
		  request_shown(&request->arena, charter, path),
		  reach == REACH_READ ? "read" : "written",
		  allowed.size ? allowed.data : ": there are none");
	return request_deny(request, reach == REACH_READ ? "read" : "write");
}

int request_allow(struct request *request, const char *path, enum reach reach, struct error *err)
{
	const struct charter *charter = request->charter;

	if (reach == REACH_READ ? !charter_may_read(charter, path)
				: !path_find_tree(&charter->write, path))
		return deny_unlisted(request, path, reach, err);
	const struct scope *scope =
		reach == REACH_READ ? NULL
				    : scopes_forbid(&charter->scopes, path, reach == REACH_EDIT);
	if (!scope)
		return 0;
	error_set(err, ERR_REFUSED, "%s falls under the write scope %s=%s%s",
		  request_shown(&request->arena, charter, path), scope->typed,
		  scope_access_name(scope->access),
		  scope->access == SCOPE_PARTIAL_ONLY ? ", which allows only edits" : "");
	return request_deny(request, "write-scope");
}

static bool is_on_the_way(const struct strings *trees, const char *path)
{
	list_each(tree, trees)
		if (path_within(*tree, path) || path_within(path, *tree))
			return true;
	return false;
}

/* Or a way out and back would tell what exists outside the lists, and where its symlinks lead. */
static int check_turns(struct request *request, const char *path, struct error *err)
{
	const struct charter *charter = request->charter;

	for (const char *at = path; (at = strstr(at, "/..")); at++) {
		scoped(arena) struct arena arena = { 0 };

		if (at[3] && at[3] != '/')
			continue;
		const char *turn =
			path_clean(&arena, arena_copy(&arena, path, (size_t)(at - path)));
		if (!is_on_the_way(&charter->read, turn) && !is_on_the_way(&charter->write, turn) &&
		    !path_within(turn, charter->cwd))
			return deny_unlisted(request, turn, REACH_READ, err);
	}
	return 0;
}

/* To a process, ".." is the parent of wherever the way has led: of a symlink's target, say. */
static int check_climbs(struct request *request, const char *path, struct error *err)
{
	const char *end = last_climb(path);

	if (!end)
		return 0;
	if (check_turns(request, path, err) < 0)
		return -1;
	scoped(fd) int way =
		open_exact(arena_copy(&request->arena, path, (size_t)(end - path)), O_PATH);
	return way < 0 ? request_fail(request, "reach", path, err) : 0;
}

int request_path(struct request *request, const char *text, enum reach reach, const char **out,
		 struct error *err)
{
	struct arena *arena = &request->arena;
	const char *path = path_join(arena, request->charter->cwd, path_unquote(arena, text));

	if (strlen(path) >= PATH_MAX)
		return fail(err, ERR_LIMIT, "the path is longer than %d bytes", PATH_MAX - 1);
	*out = path_clean(arena, path);
	if (request_allow(request, *out, reach, err) < 0)
		return -1;
	return check_climbs(request, path, err);
}

/* Why such a file is not opened, or NULL. */
static const char *objection(mode_t mode, bool is_on_procfs, int flags)
{
	if (is_on_procfs)
		return "is a view of processes, not a file";
	if (S_ISDIR(mode))
		return NULL;
	if (S_ISREG(mode))
		return flags & O_DIRECTORY ? "is a file, not a directory" : NULL;
	if (S_ISFIFO(mode))
		return "is a FIFO, not a file or a directory";
	return S_ISSOCK(mode) ? "is a socket, not a file or a directory"
			      : "is a device, not a file or a directory";
}

int request_open(struct request *request, const char *path, int flags, struct error *err)
{
	/* O_PATH first, because opening a FIFO or a device is an effect in itself. */
	scoped(fd) int found = open_exact(path, O_PATH);
	struct statfs system;
	struct stat st;

	if (found < 0 || fstat(found, &st) < 0 || fstatfs(found, &system) < 0)
		return request_fail(request, "open", path, err);
	const char *unfit = objection(st.st_mode, system.f_type == PROC_SUPER_MAGIC, flags);
	if (unfit)
		return fail(err, ERR_INVALID, "%s %s",
			    request_shown(&request->arena, request->charter, path), unfit);
	if (flags & O_PATH)
		return take_fd(&found);
	/* O_NONBLOCK: a program with a lease on the file would hold the shell up for 45 seconds. */
	int fd = open(fd_path(found).text, (flags & ~O_NOFOLLOW) | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? request_fail(request, "open", path, err) : fd;
}

int request_excluded(struct request *request, struct strings *out, struct error *err)
{
	*out = json_get_texts(&request->arena, request->args, "exclude");
	list_each(glob, out)
		if (*(*glob = path_unquote(&request->arena, *glob)) != '/')
			return fail(err, ERR_INVALID, "exclude takes absolute globs, not %s",
				    *glob);
	return 0;
}
