#include "workspace/lease.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/path.h"
#include "workspace/placeholder.h"
#include "workspace/settle.h"
#include "workspace/shelf.h"

enum {
	LEASE_MAX = 256 << 20
};

/* The file is a run of strings, each with its NUL: a letter from here and a value; then the time.
 */
static const struct {
	char letter;
	size_t offset;
} fields[] = {
	{ 'r', offsetof(struct custody, roots) },   { 'h', offsetof(struct custody, homes) },
	{ 'k', offsetof(struct custody, kept) },    { 'l', offsetof(struct custody, links) },
	{ 'a', offsetof(struct custody, absent) },  { 's', offsetof(struct custody, secrets) },
	{ 'f', offsetof(struct custody, configs) }, { 'o', offsetof(struct custody, originals) },
	{ 'c', offsetof(struct custody, copies) },  { 'x', offsetof(struct custody, tracked) },
	{ 'p', offsetof(struct custody, prints) },  { 'g', offsetof(struct custody, hook_dirs) },
};

enum {
	LETTER_SINCE = 't',
	LETTER_DISOWNED = 'd', /* these follow the time */
};

static struct strings *field_of(const struct custody *custody, size_t offset)
{
	return (struct strings *)((char *)custody + offset);
}

static void encode(const struct custody *custody, struct buf *out)
{
	array_each(field, fields) {
		list_each(value, field_of(custody, field->offset)) {
			buf_putc(out, field->letter);
			buf_add(out, *value, strlen(*value) + 1);
		}
	}
	buf_printf(out, "%c%" PRId64, LETTER_SINCE, custody->since);
}

/* Without the time at its end, the lease was cut short, and its run never started. */
static struct custody decode(struct arena *arena, int file)
{
	struct custody custody = { 0 };
	struct span text = span_of("");
	struct error ignored;

	read_all(arena, file, LEASE_MAX, &text, &ignored);
	for (const char *item = text.data; item < text.data + text.size; item += strlen(item) + 1) {
		if (*item == LETTER_SINCE)
			custody.since = strtoll(item + 1, NULL, 10);
		if (*item == LETTER_DISOWNED)
			custody_disown(&custody, item + 1);
		array_each(field, fields)
			if (*item == field->letter)
				list_add(arena, field_of(&custody, field->offset), item + 1);
	}
	bool whole = custody.since && custody.originals.count == custody.configs.count &&
		     custody.copies.count == custody.configs.count;
	return whole ? custody : (struct custody){ 0 };
}

static const char *lease_path(struct arena *arena, const char *state, const char *run_id)
{
	return path_join(arena, shelf_path(arena, state, SHELF_LEASES), run_id);
}

const char *lease_copies_dir(struct arena *arena, const char *state, const char *run_id)
{
	return arena_printf(arena, "%s.git", lease_path(arena, state, run_id));
}

/* Whether the lock was had on a file that still has its name. */
static bool lock_lease(int file, int how)
{
	struct stat st;

	return flock(file, how) == 0 && fstat(file, &st) == 0 && st.st_nlink > 0;
}

static int write_lease(struct arena *arena, struct lease *lease)
{
	scoped(fd) int shelf = dir_ensure(AT_FDCWD, shelf_path(arena, lease->state, SHELF_LEASES));
	scoped(buf) struct buf text = { 0 };

	/* Between the making and the locking, another launch can take it for a dead run's. */
	do {
		release_fd(&lease->file);
		lease->file = shelf < 0 ? -1
					: openat(shelf, lease->run_id,
						 O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (lease->file < 0)
			return -1;
	} while (!lock_lease(lease->file, LOCK_EX));
	encode(lease->custody, &text);
	return write_all(lease->file, buf_span(&text));
}

static int write_copies(struct arena *arena, const struct lease *lease)
{
	const struct strings *copies = &lease->custody->copies;
	const char *dir = lease_copies_dir(arena, lease->state, lease->run_id);

	if (copies->count && mkdir(dir, 0700) < 0)
		return -1;
	for (size_t i = 0; i < copies->count; i++)
		if (file_create(AT_FDCWD, arena_printf(arena, "%s/%zu", dir, i),
				span_of(copies->items[i]), 0600) < 0)
			return -1;
	return 0;
}

int lease_take(struct arena *arena, const char *state, const char *run_id,
	       struct defaults *defaults, struct lease *out, struct error *err)
{
	*out = (struct lease){ state, run_id, &defaults->custody, .file = -1 };
	if (!defaults->custody.roots.count)
		return 0;
	if (write_lease(arena, out) < 0 || write_copies(arena, out) < 0)
		return fail(
			err, ERR_SYSTEM,
			"cannot write in %s (%s); put that right, or set DURWARD_HOME to another directory",
			state, strerror(errno));
	list_each(path, &defaults->placeholders) {
		struct held_place place = { *path };

		if (placeholder_hold(*path, &place.lock, err) < 0)
			return -1;
		if (place.lock >= 0)
			list_add(arena, &out->places, place);
	}
	return 0;
}

void lease_disown(struct lease *lease, const char *path)
{
	scoped(buf) struct buf text = { 0 };

	custody_disown(lease->custody, path);
	buf_putc(&text, '\0');
	buf_printf(&text, "%c%s", LETTER_DISOWNED, path);
	write_all(lease->file, buf_span(&text));
}

void lease_end(struct arena *arena, struct lease *lease, struct notices *notices)
{
	scoped(fd) int file = take_fd(&lease->file);

	if (file < 0)
		return;
	const char *copies_dir = lease_copies_dir(arena, lease->state, lease->run_id);
	scoped(fd) int copies = open_exact(copies_dir, O_PATH | O_DIRECTORY);
	if (copies >= 0)
		chmod(copies_dir, 0700); /* the cage could change its mode */
	bool complete = settle(arena, lease->state, lease->custody, copies, notices);
	list_each(place, &lease->places)
		placeholder_drop(place->path, place->lock);
	if (copies >= 0)
		tree_remove(AT_FDCWD, copies_dir);
	if (complete)
		unlink(lease_path(arena, lease->state, lease->run_id));
}

struct strings lease_recover(struct arena *arena, const char *state, struct notices *notices)
{
	scoped(dir) DIR *shelf = opendir(shelf_path(arena, state, SHELF_LEASES));
	struct strings secrets = { 0 };

	for (struct dirent *entry; shelf && (entry = dir_next(shelf));) {
		if (entry->d_type != DT_REG)
			continue;
		scoped(fd) int file = open_beneath(dirfd(shelf), entry->d_name, O_RDONLY);
		bool is_dead = lock_lease(file, LOCK_EX | LOCK_NB);
		struct custody custody = decode(arena, file);
		size_t told = notices->count;

		list_each(path, &custody.secrets)
			if (!is_dead)
				list_add(arena, &secrets, *path);
		if (!is_dead)
			continue;
		struct lease lease = { state, entry->d_name, &custody, take_fd(&file) };
		lease_end(arena, &lease, notices);
		for (; told < notices->count; told++)
			notices->items[told].message =
				arena_printf(arena, "after %s, which was cut off: %s",
					     entry->d_name, notices->items[told].message);
	}
	return secrets;
}
