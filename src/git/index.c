#include "git/index.h"

#include <endian.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "base/list.h"

/* From gitformat-index(5). */
enum {
	STAT_SIZE = 40,
	MODE_OFFSET = 24,
	MODE_GITLINK = 0160000,
	FLAG_EXTENDED = 0x4000,
	FLAG_NAME_SIZE = 0xfff,
};

struct cursor {
	FILE *file;
	uint32_t version;
	size_t hash_size;
	size_t size; /* of the path, which may be longer than what is kept of it */
	char path[PATH_MAX];
};

/* Git maps the file and checks no bounds, so it reads zeros after the end. */
static unsigned char take_byte(struct cursor *cursor)
{
	int byte = getc_unlocked(cursor->file);

	return byte == EOF ? 0 : (unsigned char)byte;
}

/* In version 4, a path begins with the number of bytes to drop from the one before it. */
static void drop_suffix(struct cursor *cursor)
{
	size_t dropped = 0;

	for (unsigned byte = 0x80, count = 0; byte & 0x80; count++) {
		byte = take_byte(cursor);
		dropped = ((dropped + (count > 0)) << 7) + (byte & 0x7f);
	}
	/* Git starts each block of entries afresh, whatever that entry says. */
	cursor->size = dropped > cursor->size ? 0 : cursor->size - dropped;
}

/*
 * Reads the rest of a path, and the NUL after it. Git trusts a stated size to find the next entry,
 * yet uses the path as a string: any other byte in the NUL's place is a part of it.
 */
static void take_path(struct cursor *cursor, size_t stated)
{
	const size_t last = sizeof(cursor->path) - 1;
	size_t taken = cursor->size;

	for (bool ended = taken > stated && stated != FLAG_NAME_SIZE; !ended; taken++) {
		unsigned char byte = take_byte(cursor);

		if (taken < last)
			cursor->path[taken] = (char)byte;
		ended = stated == FLAG_NAME_SIZE ? byte == 0 : taken == stated;
	}
	cursor->path[taken < last ? taken : last] = '\0';
	cursor->size = stated == FLAG_NAME_SIZE ? taken - 1 : stated;
}

static bool take_entry(struct cursor *cursor, uint32_t *mode)
{
	size_t fixed = STAT_SIZE + cursor->hash_size + 2;
	unsigned char head[STAT_SIZE + 32 + 2] = { 0 };

	if (fread(head, 1, fixed, cursor->file) == 0)
		return false;
	memcpy(mode, head + MODE_OFFSET, sizeof(*mode));
	unsigned flags = (unsigned)head[fixed - 2] << 8 | head[fixed - 1];
	if (flags & FLAG_EXTENDED)
		fixed += fread(head, 1, 2, cursor->file);
	if (cursor->version == 4)
		drop_suffix(cursor);
	else
		cursor->size = 0;
	take_path(cursor, flags & FLAG_NAME_SIZE);
	while (cursor->version != 4 && (++fixed + cursor->size) % 8)
		take_byte(cursor);
	return true;
}

void git_index_visit(FILE *index, enum git_hashes hashes, git_index_visitor *visit, void *context)
{
	static const struct {
		enum git_hashes hash;
		size_t size;
	} readings[] = { { GIT_SHA1, 20 }, { GIT_SHA256, 32 } };

	array_each(reading, readings) {
		uint32_t header[3], mode;

		if (!(hashes & reading->hash))
			continue;
		rewind(index);
		if (fread(header, sizeof(header), 1, index) != 1 || memcmp(header, "DIRC", 4) != 0)
			return;
		struct cursor cursor = { index, be32toh(header[1]), reading->size };
		for (uint32_t left = be32toh(header[2]); left && take_entry(&cursor, &mode); left--)
			visit(context, cursor.path, (be32toh(mode) & S_IFMT) == MODE_GITLINK);
	}
}
