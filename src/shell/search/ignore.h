/*
 * The rules of gitignore(5) that are in force in one directory: a file's, on top of those from
 * further up. They never change, so threads share them. NULL is no rules. The text is untrusted.
 */
#pragma once

#include "base/buf.h"
#include "shell/search/wildcard.h"

/* Of all the files that are in force together. */
enum {
	IGNORE_BYTES_MAX = 1 << 20,
	IGNORE_RULES_MAX = 10000,
};

struct ignore;

/*
 * Puts a file's rules on top of *rules, or returns false if that would pass a limit. They apply
 * below the directory whose path, with its last slash, has dir_size bytes.
 */
bool ignore_add(struct ignore **rules, struct span text, size_t dir_size);

enum ruling {
	RULING_KEEP,
	RULING_IGNORE,
	RULING_TOO_COSTLY, /* to find out would take milliseconds, as no honest rules do */
};

/* On this very path. Nothing is known of the directories above it. */
enum ruling ignore_judge(const struct ignore *rules, const char *path, const struct leaf *leaf);

struct ignore *ignore_share(struct ignore *rules);
void release_ignore(struct ignore **rules);
