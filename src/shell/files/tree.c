/* file_move and file_delete: the changes that take all below a directory with them. */
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/walk.h"
#include "shell/files/change.h"
#include "shell/files/files.h"

enum {
	ENTRIES_MAX = 1000 * 1000,
	PREVIEW_MAX = 1 << 20,
};

/* All that would go. */
struct survey {
	struct request *request;
	const char *verb;
	const struct place *from;
	const char *to;	      /* NULL for a deletion */
	struct strings paths; /* sorted, so a directory comes before what it holds */
	struct strings excluded;
};

/* The directory of one path after another, opened only when it is not the last one's. */
struct parent {
	int fd;
	struct span path;
};

static int parent_of(struct parent *parent, const char *path)
{
	size_t size = (size_t)(path_name(path) - path);

	if (parent->fd < 0 || size != parent->path.size ||
	    memcmp(path, parent->path.data, size) != 0) {
		scoped(arena) struct arena arena = { 0 };

		release_fd(&parent->fd);
		parent->fd = open_exact(path_parent(&arena, path), O_PATH | O_DIRECTORY);
		parent->path = (struct span){ path, size };
	}
	return parent->fd;
}

static void release_parent(struct parent *parent)
{
	release_fd(&parent->fd);
}

static bool note_entry(void *context, const char *path, const struct dirent *entry)
{
	struct survey *survey = context;
	struct arena *arena = &survey->request->arena;

	(void)entry;
	if (survey->paths.count > ENTRIES_MAX || request_is_cancelled(survey->request))
		return false;
	list_add(arena, &survey->paths, arena_strdup(arena, path));
	return true;
}

static int gather(struct survey *survey, struct error *err)
{
	struct request *request = survey->request;
	const char *root = survey->from->path;

	request_yield(request);
	struct strings barred = walk_tree(&request->arena, root, note_entry, survey);
	if (request_go_on(request, err) < 0)
		return -1;
	if (barred.count)
		return fail(err, ERR_SYSTEM, "cannot %s %s: there is no way to see what %s holds",
			    survey->verb, files_shown(request, root),
			    files_shown(request, barred.items[0]));
	if (survey->paths.count > ENTRIES_MAX)
		return fail(err, ERR_LIMIT, "%s holds more than %d entries; %s it in parts",
			    files_shown(request, root), ENTRIES_MAX, survey->verb);
	strings_sort(&survey->paths);
	return 0;
}

static const char *destination(struct arena *arena, const struct survey *survey, const char *path)
{
	return path_join(arena, survey->to, path_below(survey->from->path, path));
}

/* What would stop a deletion halfway is found before it starts. */
static int check_entry(struct survey *survey, struct parent *parent, const char *path,
		       struct error *err)
{
	scoped(arena) struct arena arena = { 0 };
	struct request *request = survey->request;
	const char *to = survey->to ? destination(&arena, survey, path) : NULL;
	struct statx status;

	if (request_allow(request, path, REACH_WRITE, err) < 0 ||
	    (to && request_allow(request, to, REACH_WRITE, err) < 0))
		return -1;
	if (globs_cover(&survey->excluded, path) || (to && globs_cover(&survey->excluded, to))) {
		request->code = "excluded";
		return fail(err, ERR_REFUSED, "cannot %s %s: that takes in an excluded path",
			    survey->verb, files_shown(request, survey->from->path));
	}
	if (survey->to && path != survey->from->path)
		return 0;
	if (parent_of(parent, path) < 0 || faccessat(parent->fd, ".", W_OK, 0) < 0 ||
	    statx(parent->fd, path_name(path), AT_SYMLINK_NOFOLLOW, 0, &status) < 0)
		return request_fail(request, survey->verb, path, err);
	errno = EBUSY;
	return status.stx_attributes & STATX_ATTR_MOUNT_ROOT
		       ? request_fail(request, survey->verb, path, err)
		       : 0;
}

static void list_entry(const struct survey *survey, const char *path, bool is_dir)
{
	scoped(arena) struct arena arena = { 0 };
	struct request *request = survey->request;
	const char *slash = is_dir ? "/" : "";

	buf_printf(&request->body, "%s %s%s", survey->verb,
		   request_shown(&arena, request->charter, path), slash);
	if (survey->to)
		buf_printf(
			&request->body, " -> %s%s",
			request_shown(&arena, request->charter, destination(&arena, survey, path)),
			slash);
	buf_putc(&request->body, '\n');
}

static int stamp_and_list(struct survey *survey, struct error *err)
{
	scoped(parent) struct parent parent = { .fd = -1 };
	struct request *request = survey->request;
	struct digester stamp;
	size_t unlisted = 0;
	struct stat st;

	digester_start(&stamp);
	list_each(path, &survey->paths) {
		if (parent_of(&parent, *path) < 0 ||
		    fstatat(parent.fd, path_name(*path), &st, AT_SYMLINK_NOFOLLOW) < 0)
			return request_fail(request, survey->verb, *path, err);
		digester_add(&stamp, (struct span){ *path, strlen(*path) + 1 });
		stamp_add_status(&stamp, &st);
		if (request->body.size >= PREVIEW_MAX)
			unlisted++;
		else if (change_is_preview(request))
			list_entry(survey, *path, S_ISDIR(st.st_mode));
	}
	if (unlisted) {
		buf_printf(&request->body, "and %zu more\n", unlisted);
		json_set_bool(request->result, "truncated", true);
	}
	return stamp_settle(request, survey->from->path, &stamp, err);
}

static int take_survey(struct survey *survey, bool goes_below, struct error *err)
{
	scoped(parent) struct parent parent = { .fd = -1 };
	struct request *request = survey->request;

	if (request_excluded(request, &survey->excluded, err) < 0)
		return -1;
	list_add(&request->arena, &survey->paths, survey->from->path);
	if (goes_below && S_ISDIR(survey->from->st.st_mode) && gather(survey, err) < 0)
		return -1;
	list_each(path, &survey->paths)
		if (request_go_on(request, err) < 0 || check_entry(survey, &parent, *path, err) < 0)
			return -1;
	return change_needs_stamp(request) ? stamp_and_list(survey, err) : 0;
}

static int find_source(struct request *request, const char *verb, struct place *from,
		       struct error *err)
{
	request->means_links = true;
	if (place_find(request, "path", REACH_WRITE, from, err) < 0)
		return -1;
	list_each(root, &request->charter->write) {
		if (!path_within(from->path, *root))
			continue;
		error_set(err, ERR_REFUSED, "cannot %s %s: only what lies within %s may be changed",
			  verb, files_shown(request, from->path), *root);
		return request_deny(request, "write");
	}
	if (!from->exists)
		return fail(err, ERR_NOT_FOUND, "%s does not exist",
			    files_shown(request, from->path));
	return S_ISDIR(from->st.st_mode) ? 0 : change_refuse_slash(request, "path", err);
}

static int find_destination(struct request *request, const struct place *from, struct place *to,
			    struct error *err)
{
	if (place_find(request, "to", REACH_WRITE, to, err) < 0 ||
	    (!S_ISDIR(from->st.st_mode) && change_refuse_slash(request, "to", err) < 0))
		return -1;
	if (to->exists)
		return fail(err, ERR_CONFLICT, "%s exists already, and a move never overwrites%s",
			    files_shown(request, to->path),
			    S_ISDIR(to->st.st_mode) ? "; to move into it, add the new name" : "");
	if (path_within(from->path, to->path))
		return fail(err, ERR_INVALID, "cannot move %s into itself",
			    files_shown(request, from->path));
	return place_allow_parents(request, to, err);
}

static int move(struct request *request, struct error *err)
{
	scoped(place) struct place from = NO_PLACE, to = NO_PLACE;

	if (find_source(request, "move", &from, err) < 0 ||
	    find_destination(request, &from, &to, err) < 0)
		return -1;
	struct survey survey = { request, "move", &from, to.path };
	bool goes_below = request->charter->scopes.count || json_get(request->args, "exclude") ||
			  change_needs_stamp(request);
	if (take_survey(&survey, goes_below, err) < 0)
		return -1;
	if (!change_is_preview(request)) {
		if (place_make_parents(request, &to, err) < 0)
			return -1;
		if (renameat2(from.dir, from.name, to.dir, to.name, RENAME_NOREPLACE) < 0)
			return errno == ENOENT || errno == EBUSY
				       ? request_fail(request, "move", from.path, err)
				       : request_fail(request, "move it to", to.path, err);
	}
	json_set_text(request->result, "path", files_shown(request, from.path));
	json_set_text(request->result, "to", files_shown(request, to.path));
	return 0;
}

/* Removes exactly what was surveyed: a file that has come since stays, with its directory. */
static int remove_each(const struct survey *survey, struct error *err)
{
	scoped(parent) struct parent parent = { .fd = -1 };
	size_t count = survey->paths.count;

	for (size_t done = 0; done < count; done++) {
		const char *path = survey->paths.items[count - 1 - done], *name = path_name(path);

		if (parent_of(&parent, path) >= 0 &&
		    (unlinkat(parent.fd, name, 0) == 0 ||
		     (errno == EISDIR && unlinkat(parent.fd, name, AT_REMOVEDIR) == 0)))
			continue;
		if (errno == ENOENT)
			continue;
		if (!done)
			return request_fail(survey->request, "delete", path, err);
		return fail_errno(err, "deleted %zu of %zu entries, but cannot delete %s", done,
				  count, files_shown(survey->request, path));
	}
	return 0;
}

static bool has_entries(const struct place *place)
{
	scoped(dir) DIR *dir =
		dir_adopt(open_beneath(place->dir, place->name, O_RDONLY | O_DIRECTORY));

	return dir && dir_next(dir);
}

static int erase(struct request *request, struct error *err)
{
	scoped(place) struct place from = NO_PLACE;
	struct survey survey = { request, "delete", &from };
	bool is_recursive = json_get_bool(request->args, "recursive");

	if (find_source(request, "delete", &from, err) < 0)
		return -1;
	if (!is_recursive && has_entries(&from))
		return fail(err, ERR_CONFLICT,
			    "%s is not empty; set recursive to delete it with all that it holds",
			    files_shown(request, from.path));
	if (take_survey(&survey, is_recursive, err) < 0 ||
	    (!change_is_preview(request) && remove_each(&survey, err) < 0))
		return -1;
	json_set_text(request->result, "path", files_shown(request, from.path));
	json_set_int(request->result, "count", (int64_t)survey.paths.count);
	return 0;
}

int file_move_handle(struct request *request, struct error *err)
{
	return change_alone(request, move, err);
}

int file_delete_handle(struct request *request, struct error *err)
{
	return change_alone(request, erase, err);
}
