#include "shell/files/change.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "shell/files/files.h"

enum {
	LOCK_PATIENCE_MS = 2000
};

int change_alone(struct request *request, change_maker *make, struct error *err)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	if (pthread_mutex_trylock(&lock) != 0) {
		request_yield(request);
		pthread_mutex_lock(&lock);
	}
	int status = request_go_on(request, err) < 0 ? -1 : make(request, err);
	pthread_mutex_unlock(&lock);
	return status;
}

/*
 * Any program can hold this lock for ever, and flock() has no timeout. So it is tried for a while,
 * and then the change relies on its last look before the rename, as it does against editors.
 */
static int lock_directory(struct request *request, struct place *place, struct error *err)
{
	int64_t deadline = clock_steady_ms() + LOCK_PATIENCE_MS;

	place->lock = openat(place->dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	while (place->lock >= 0 && flock(place->lock, LOCK_EX | LOCK_NB) < 0 &&
	       errno == EWOULDBLOCK && clock_steady_ms() < deadline) {
		request_yield(request);
		poll(NULL, 0, 1);
		if (request_go_on(request, err) < 0)
			return -1;
	}
	return 0;
}

int place_find(struct request *request, const char *key, enum reach reach, struct place *out,
	       struct error *err)
{
	if (request_path(request, json_get_text(request->args, key), reach, &out->path, err) < 0)
		return -1;
	out->name = *path_name(out->path) ? path_name(out->path) : ".";

	const char *parent = path_parent(&request->arena, out->path);
	while ((out->dir = open_exact(parent, O_PATH | O_DIRECTORY)) < 0) {
		if (errno != ENOENT)
			return request_fail(request, "reach", out->path, err);
		list_add(&request->arena, &out->missing, parent);
		parent = path_parent(&request->arena, parent);
	}
	if (out->missing.count)
		return 0;
	if (strcmp(key, "path") == 0 && lock_directory(request, out, err) < 0)
		return -1;
	out->exists = fstatat(out->dir, out->name, &out->st, AT_SYMLINK_NOFOLLOW) == 0;
	return out->exists || errno == ENOENT ? 0 : request_fail(request, "reach", out->path, err);
}

int place_allow_parents(struct request *request, const struct place *place, struct error *err)
{
	list_each(parent, &place->missing)
		if (request_allow(request, *parent, REACH_WRITE, err) < 0)
			return fail_context(err, "cannot make a directory for %s",
					    files_shown(request, place->path));
	return 0;
}

int place_make_parents(struct request *request, struct place *place, struct error *err)
{
	for (; place->made < place->missing.count; place->made++) {
		const char *path = place->missing.items[place->missing.count - 1 - place->made];

		if (mkdirat(place->dir, path_name(path), 0777) < 0 && errno != EEXIST)
			return request_fail(request, "make", path, err);
		scoped(fd) int parent = place->dir;
		place->dir = open_beneath(parent, path_name(path), O_PATH | O_DIRECTORY);
		if (place->dir < 0)
			return request_fail(request, "reach", place->path, err);
	}
	return 0;
}

int change_refuse_slash(struct request *request, const char *key, struct error *err)
{
	const char *text = json_get_text(request->args, key);
	const char *name = path_name(path_unquote(&request->arena, text));

	if (*name && strcmp(name, ".") != 0)
		return 0;
	return fail(err, ERR_INVALID, "%s \"%s\" names a directory; give the file's own name", key,
		    text);
}

bool change_is_preview(struct request *request)
{
	return json_get_bool(request->args, "preview");
}

bool change_needs_stamp(struct request *request)
{
	return change_is_preview(request) || json_get(request->args, "expect");
}

void stamp_add_status(struct digester *stamp, const struct stat *st)
{
	int64_t facts[] = { (int64_t)st->st_ino, st->st_mode, st->st_size, timespec_ns(st->st_mtim),
			    timespec_ns(st->st_ctim) };

	digester_add(stamp, (struct span){ (const char *)facts, sizeof(facts) });
}

int stamp_settle(struct request *request, const char *path, struct digester *stamp,
		 struct error *err)
{
	const char *expected = json_get_text(request->args, "expect");
	struct digest found = digester_finish(stamp);

	if (expected && strcmp(expected, found.hex) != 0)
		return fail(err, ERR_CONFLICT, "%s has changed since the preview; nothing was done",
			    files_shown(request, path));
	if (change_is_preview(request))
		json_set_text(request->result, "stamp", found.hex);
	return 0;
}

void release_place(struct place *place)
{
	for (size_t i = place->missing.count - place->made; i < place->missing.count; i++) {
		scoped(arena) struct arena arena = { 0 };
		const char *path = place->missing.items[i];
		scoped(fd) int parent = open_exact(path_parent(&arena, path), O_PATH);

		if (unlinkat(parent, path_name(path), AT_REMOVEDIR) < 0)
			break;
	}
	release_fd(&place->dir);
	release_fd(&place->lock);
}
