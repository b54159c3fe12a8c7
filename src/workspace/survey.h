/*
 * Finds the notable names in a tree that an agent may have filled. It costs one stat for each
 * directory that has not changed since the last survey, and nothing for files.
 */
#pragma once

#include "base/list.h"
#include "workspace/memo.h"

enum {
	SURVEY_NEAR = 2, /* the top and two levels below it */
	SURVEY_ALL = 1 << 30,
	SURVEY_DIRECTORIES_MAX = 1000000,
};

struct finding {
	const char *dir;
	const char *name;
	int depth; /* of dir: 0 for the top */
};

struct survey_scope {
	const char *root; /* absolute and resolved */
	const char *memo_dir;
	int depth;
	/*
	 * 0 before a run. After one, the time of its start: a dependency directory that has changed
	 * since is searched for new repositories, and a directory that was locked since is opened.
	 */
	int64_t since;
	bool thorough; /* every dependency directory is searched, changed or not */
};

struct survey {
	const char *root;
	struct {
		LIST_OF(struct finding);
	} findings;
	struct strings sockets;
	struct strings barred;	 /* directories that cannot be checked, yet could be used */
	struct strings reopened; /* directories whose mode had to be changed */
	struct memo memo;
};

/* The results live as long as the arena. */
int survey_take(struct arena *arena, const struct survey_scope *scope, struct survey *out,
		struct error *err);

/* Whether a survey after a run looks into this directory below a root. */
bool survey_reaches(const char *relative_path);

void release_survey(struct survey *survey);
