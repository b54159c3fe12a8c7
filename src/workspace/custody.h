/*
 * What a run takes on in the trees that it may write to, and so all that is needed to settle them
 * afterwards. It is decided at launch, and kept in the run's lease in case the supervisor dies.
 */
#pragma once

#include <stdint.h>

#include "base/list.h"

/* Where the cage finds its copies of git's settings, as 0, 1, ... */
#define CUSTODY_COPIES "/cage/git"

/* Every path is absolute and resolved. */
struct custody {
	int64_t since;		/* by clock_file_ns() */
	struct strings roots;	/* the writable trees */
	struct strings homes;	/* other places where agents write: never to be trusted */
	struct strings kept;	/* the user's own triggers, with all below them; sorted */
	struct strings links;	/* the user's own symlinks on the way to those; sorted */
	struct strings absent;	/* triggers that settings name, but that did not exist */
	struct strings secrets; /* the files hidden as secrets */

	struct strings tracked;	  /* those of such a name that git tracks, and that are shown */
	struct strings prints;	  /* of the user's own triggers; sorted */
	struct strings hook_dirs; /* that the user's global settings name in every work tree */
	/* Three lists in step. */
	struct strings configs;	  /* git's settings files that the cage has copies of */
	struct strings originals; /* their text at launch */
	struct strings copies;	  /* the text that the cage was given */
};

/* Something that a person should be told. */
struct notice {
	const char *type; /* of its event */
	const char *message;
	const char *path;
	const char *restore; /* a shell command, or NULL */
};

struct notices {
	LIST_OF(struct notice);
};

/* Adds a notice that has no command to go with it. path may be NULL. */
void notices_warn(struct arena *arena, struct notices *notices, const char *path,
		  const char *message);

/* The root that path lies in, or NULL. */
const char *custody_root_of(const struct custody *custody, const char *path);

/* Whether path, or a directory above it, was the user's at launch. */
bool custody_keeps(const struct custody *custody, const char *path);

void custody_disown(struct custody *custody, const char *path);
