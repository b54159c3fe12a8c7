/*
 * Where the parts of a repository are, by gitrepository-layout(5). Pointers are untrusted: what
 * they name is returned unresolved, for the caller to follow with care.
 */
#pragma once

#include "base/list.h"
#include "git/index.h"

/* The git directory of the work tree at top: top/.git, or what that file points to; or NULL. */
const char *git_dir_of(struct arena *arena, const char *top);

/* The nearest directory at or above dir that has a .git, or NULL. */
const char *git_top_of(struct arena *arena, const char *dir);

/* What the git directory's commondir file names, or NULL if there is no such file to read. */
const char *git_common_dir_of(struct arena *arena, const char *git_dir);

/* The settings file that git obeys for this git directory, unresolved. */
const char *git_config_path_of(struct arena *arena, const char *git_dir);

/* The repository that lists this resolved git directory among its work trees, or NULL. */
const char *git_parent_of(struct arena *arena, const char *git_dir);

/*
 * The directory that holds the objects of a linked work tree or a submodule at top, resolved.
 * NULL unless the repository points back at top: an agent can write a pointer to anywhere.
 */
const char *git_owner_of(struct arena *arena, const char *top);

/* Of an index's files together, no more is read: that is ten million entries. */
enum {
	GIT_INDEX_MAX = 1 << 30
};

/* The index, and the shared parts of a split one. */
struct strings git_index_files(struct arena *arena, const char *git_dir);

/* The hash that the repository's settings name; both, if they leave room for doubt. */
enum git_hashes git_hashes_of(struct arena *arena, const char *git_dir);

/* Visits one of the index's files, if it can be read. */
void git_index_visit_file(const char *path, enum git_hashes hashes, git_index_visitor *visit,
			  void *context);

/* Whether the index of the repository around path holds it, or anything below it. */
bool git_tracks(const char *path);
