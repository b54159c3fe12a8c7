#include "workspace/memo.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/list.h"
#include "base/path.h"

enum {
	MEMO_MAX = 256 << 20,
	EFFORT_WORTH_SAVING = 75,
	ZFS_MAGIC = 0x2fc12fc1
};

/* The file is a run of these, each followed by its notes. */
struct memo_key {
	uint64_t device, inode, ctime, size;
} __attribute__((packed));

struct memo_slot {
	const struct memo_key *key;
	bool used;
};

static struct memo_slot *slot_for(const struct memo *memo, uint64_t device, uint64_t inode)
{
	size_t at = (size_t)((inode * 0x9e3779b97f4a7c15U) >> 32);

	for (;; at++) {
		struct memo_slot *slot = &memo->slots[at % memo->slot_count];

		if (!slot->key || (slot->key->inode == inode && slot->key->device == device))
			return slot;
	}
}

static struct span notes_of(const struct memo_key *key)
{
	return (struct span){ (const char *)(key + 1), key->size };
}

/* Takes a record from the front of rest. A file that power loss left with holes gives NULL. */
static const struct memo_key *take_record(struct span *rest)
{
	const struct memo_key *key = (const void *)rest->data;

	if (rest->size < sizeof(*key) || key->size > rest->size - sizeof(*key) || !key->ctime)
		return NULL;
	struct span notes = notes_of(key);
	if (notes.size && (!notes.data[0] || notes.data[notes.size - 1] ||
			   memmem(notes.data, notes.size, "\0\0", 2)))
		return NULL;
	*rest = (struct span){ notes.data + notes.size, rest->size - sizeof(*key) - notes.size };
	return key;
}

void memo_open(struct memo *memo, const char *path)
{
	struct error ignored;
	struct span text = { 0 };
	size_t count = 0;

	*memo = (struct memo){ .path = path, .opened = clock_file_ns() };
	file_read(&memo->arena, AT_FDCWD, path, MEMO_MAX, &text, &ignored);
	struct span rest = text;
	while (take_record(&rest))
		count++;
	memo->slot_count = 2 * count + 1;
	memo->slots = arena_alloc(&memo->arena, memo->slot_count * sizeof(*memo->slots));
	for (const struct memo_key *key; !rest.size && (key = take_record(&text));)
		slot_for(memo, key->device, key->inode)->key = key;
}

void memo_note(struct buf *notes, char letter, const char *name)
{
	buf_putc(notes, letter);
	buf_add(notes, name, strlen(name) + 1);
}

bool memo_find(struct memo *memo, const struct stat *st, struct span *notes)
{
	struct memo_slot *slot = slot_for(memo, st->st_dev, st->st_ino);

	if (!slot->key || slot->key->ctime != (uint64_t)timespec_ns(st->st_ctim))
		return false;
	memo->used_count += !slot->used;
	slot->used = true;
	*notes = notes_of(slot->key);
	return true;
}

/* Network and FUSE file systems may show a ctime that is stale or made up. */
static bool keeps_true_ctimes(int fd)
{
	static const long types[] = { BTRFS_SUPER_MAGIC, EXT4_SUPER_MAGIC,
				      F2FS_SUPER_MAGIC,	 OVERLAYFS_SUPER_MAGIC,
				      TMPFS_MAGIC,	 XFS_SUPER_MAGIC,
				      ZFS_MAGIC };
	struct statfs system = { 0 };

	fstatfs(fd, &system);
	array_each(type, types)
		if (system.f_type == *type)
			return true;
	return false;
}

void memo_add(struct memo *memo, int fd, const struct stat *st, struct span notes, size_t effort)
{
	int64_t ctime = timespec_ns(st->st_ctim);
	struct memo_key key = { st->st_dev, st->st_ino, (uint64_t)ctime, notes.size };
	/* A second change within one tick of the file system's clock would leave the same ctime. */
	int64_t tick = st->st_ctim.tv_nsec ? 20000000 : 2000000000;

	if (memo->judged_device != st->st_dev) {
		memo->judged_device = st->st_dev;
		memo->device_is_sound = keeps_true_ctimes(fd);
	}
	if (!memo->device_is_sound || ctime > memo->opened - tick)
		return;
	buf_add(&memo->added, &key, sizeof(key));
	buf_add(&memo->added, notes.data, notes.size);
	memo->effort += effort;
}

void release_memo(struct memo *memo)
{
	if (memo->effort > EFFORT_WORTH_SAVING + memo->used_count) {
		for (size_t i = 0; i < memo->slot_count; i++)
			if (memo->slots[i].used)
				buf_add(&memo->added, memo->slots[i].key,
					sizeof(struct memo_key) + memo->slots[i].key->size);
		scoped(fd) int dir = dir_ensure(AT_FDCWD, path_parent(&memo->arena, memo->path));
		file_replace(dir, path_name(memo->path), buf_span(&memo->added), 0600);
	}
	release_buf(&memo->added);
	release_arena(&memo->arena);
}
