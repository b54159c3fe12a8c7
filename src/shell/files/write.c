/* file_write, artifact_write and file_edit: the changes that give one file new content. */
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "shell/files/diff.h"
#include "shell/files/files.h"
#include "shell/files/replace.h"
#include "shell/files/save.h"

struct target {
	struct place place;
	int file;
	struct buf old;
	bool is_loaded; /* old is all that the file holds */
};

#define NO_TARGET                                                                                  \
	{                                                                                          \
		.place = NO_PLACE, .file = -1                                                      \
	}

static void release_target(struct target *target)
{
	release_buf(&target->old);
	release_fd(&target->file);
	release_place(&target->place);
}

/* A rename would replace a file whatever its mode, so that is asked first. */
static int check_writable(struct request *request, const struct target *target, struct error *err)
{
	const struct place *place = &target->place;

	if (faccessat(AT_FDCWD, fd_path(place->exists ? target->file : place->dir).text, W_OK, 0) <
		    0 &&
	    (errno != EACCES || !place->exists || place->st.st_mode & S_IWUSR))
		return request_fail(request, "write", place->path, err);
	if (place->exists && !(place->st.st_mode & S_IWUSR))
		return fail(err, ERR_SYSTEM, "cannot write %s: the file is read-only (mode %03o)",
			    files_shown(request, place->path), place->st.st_mode & ACCESSPERMS);
	return 0;
}

static int find_target(struct request *request, enum reach reach, struct target *target,
		       struct error *err)
{
	struct place *place = &target->place;

	if (place_find(request, "path", reach, place, err) < 0 ||
	    change_refuse_slash(request, "path", err) < 0)
		return -1;
	if (!place->exists && reach == REACH_WRITE) {
		target->is_loaded = true;
		return place_allow_parents(request, place, err) < 0
			       ? -1
			       : check_writable(request, target, err);
	}
	target->is_loaded = reach == REACH_EDIT ||
			    (change_needs_stamp(request) && place->st.st_size <= EDIT_MAX);
	target->file = files_open(request, place->path, target->is_loaded ? O_RDONLY : O_PATH,
				  &place->st, err);
	if (target->file < 0 || check_writable(request, target, err) < 0)
		return -1;
	return !target->is_loaded ? 0
				  : files_load(request, place->path, target->file,
					       place->st.st_size, EDIT_MAX, &target->old, err);
}

static int check_stamp(struct request *request, const struct target *target, struct error *err)
{
	struct digester stamp;

	if (!change_needs_stamp(request))
		return 0;
	digester_start(&stamp);
	digester_add(&stamp, span_of(target->place.exists ? "file " : "none"));
	if (target->is_loaded)
		digester_add(&stamp, buf_span(&target->old));
	else
		stamp_add_status(&stamp, &target->place.st);
	return stamp_settle(request, target->place.path, &stamp, err);
}

static void preview(struct request *request, const struct target *target, struct span content)
{
	const struct place *place = &target->place;
	const char *name = path_below(request->charter->cwd, place->path) ?: place->path + 1;
	struct span old = buf_span(&target->old);

	request_yield(request);
	if (target->is_loaded &&
	    diff_write(&request->body, name, place->exists ? &old : NULL, content))
		return;
	json_set_bool(request->result, "truncated", true);
	buf_printf(&request->body, "%s would go from %jd to %zu bytes, too many to compare.\n",
		   files_shown(request, place->path), (intmax_t)place->st.st_size, content.size);
}

static int conclude(struct request *request, struct target *target, struct span content,
		    struct error *err)
{
	struct place *place = &target->place;

	if (content.size > QUICK_BYTES)
		request_yield(request);
	if (change_is_preview(request))
		preview(request, target, content);
	else if (place_make_parents(request, place, err) < 0 ||
		 save(request, place, target->file, content, err) < 0)
		return -1;
	json_set_text(request->result, "path", files_shown(request, place->path));
	json_set_int(request->result, "size", (int64_t)content.size);
	return 0;
}

static int write_whole(struct request *request, struct error *err)
{
	scoped(target) struct target target = NO_TARGET;
	struct span content = json_get(request->args, "text") ? json_get_span(request->args, "text")
							      : request->given;

	if (find_target(request, REACH_WRITE, &target, err) < 0 ||
	    check_stamp(request, &target, err) < 0 || conclude(request, &target, content, err) < 0)
		return -1;
	json_set_bool(request->result, "created", !target.place.exists);
	return 0;
}

static int edit(struct request *request, struct error *err)
{
	scoped(target) struct target target = NO_TARGET;
	scoped(buf) struct buf content = { 0 };
	struct replacement replacement = {
		.old = json_get_span(request->args, "old"),
		.new = json_get_span(request->args, "new"),
		.all = json_get_bool(request->args, "all"),
	};

	if (find_target(request, REACH_EDIT, &target, err) < 0 ||
	    check_stamp(request, &target, err) < 0)
		return -1;
	if (replace(buf_span(&target.old), &replacement, &content, err) < 0)
		return fail_context(err, "%s", files_shown(request, target.place.path));
	if (conclude(request, &target, buf_span(&content), err) < 0)
		return -1;
	json_set_int(request->result, "line", (int64_t)replacement.line);
	json_set_int(request->result, "replaced", (int64_t)replacement.count);
	return 0;
}

int file_write_handle(struct request *request, struct error *err)
{
	return change_alone(request, write_whole, err);
}

int artifact_write_handle(struct request *request, struct error *err)
{
	if (request->given.size > QUICK_BYTES)
		request_yield(request);
	const char *found = files_content_ref(&request->arena, request->given);
	if (strcmp(found, json_get_text(request->args, "contentRef")) != 0)
		return fail(err, ERR_INVALID, "contentRef is not that of the body, which is %s",
			    found);
	return change_alone(request, write_whole, err);
}

int file_edit_handle(struct request *request, struct error *err)
{
	return change_alone(request, edit, err);
}
