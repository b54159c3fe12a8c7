/* What all changes share: one at a time, a directory to act in, and previews with their stamps. */
#pragma once

#include <sys/stat.h>

#include "codec/digest.h"
#include "shell/request.h"

/* A name in a directory that was reached through no symlink. */
struct place {
	const char *path, *name;
	int dir;		/* O_PATH; while parents are missing, the last one that exists */
	struct strings missing; /* parents, the innermost first */
	size_t made;		/* how many of those have been made since */
	int lock;
	bool exists;
	struct stat st; /* of a symlink itself */
};

#define NO_PLACE                                                                                   \
	{                                                                                          \
		.dir = -1, .lock = -1                                                              \
	}

typedef int change_maker(struct request *request, struct error *err);

/* Calls make while no other change of this shell is under way. */
int change_alone(struct request *request, change_maker *make, struct error *err);

/*
 * Finds the place that an argument names, if the charter allows that use of it. For "path", other
 * shells keep out of its directory until it is released.
 */
int place_find(struct request *request, const char *key, enum reach reach, struct place *out,
	       struct error *err);

/* Fails unless the missing parents may be made. */
int place_allow_parents(struct request *request, const struct place *place, struct error *err);

int place_make_parents(struct request *request, struct place *place, struct error *err);

/* Fails if the argument ends with a slash, as only a directory's may. */
int change_refuse_slash(struct request *request, const char *key, struct error *err);

bool change_is_preview(struct request *request);
bool change_needs_stamp(struct request *request);

/* Adds what shows whether a file has changed, short of its content. */
void stamp_add_status(struct digester *stamp, const struct stat *st);

/* Puts the stamp into a preview's result, and fails if another was expected. */
int stamp_settle(struct request *request, const char *path, struct digester *stamp,
		 struct error *err);

/* Also removes the parents that were made for it, if nothing has come into them. */
void release_place(struct place *place);
