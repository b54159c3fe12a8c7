/*
 * Remembers what was read from files and directories, for as long as they stay the same. Nobody
 * can set a ctime, so an inode with the ctime that it had before holds what it held before.
 * A memo is only ever a saving: it can be deleted at any time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/buf.h"

struct memo {
	struct arena arena;
	const char *path;
	struct memo_slot *slots;
	size_t slot_count, used_count;
	struct buf added;
	size_t effort; /* that went into what was added */
	int64_t opened;
	dev_t judged_device;
	bool device_is_sound;
};

/* Reads the memo at path, if there is a sound one. */
void memo_open(struct memo *memo, const char *path);

/* Notes are a run of strings, each a letter, a name and a NUL. */
void memo_note(struct buf *notes, char letter, const char *name);

#define note_each(note, notes)                                                                     \
	for (const char *(note) = (notes).data; (note) < (notes).data + (notes).size;              \
	     (note) += strlen(note) + 1)

/* The notes last as long as the memo. */
bool memo_find(struct memo *memo, const struct stat *st, struct span *notes);

/* st is from before the reading; fd is the file; effort is about the number of entries read. */
void memo_add(struct memo *memo, int fd, const struct stat *st, struct span notes, size_t effort);

/* Saves what was found or added, if that will save more time than it takes. */
void release_memo(struct memo *memo);
