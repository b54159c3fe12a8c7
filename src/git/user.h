/* The user's own git settings, from outside any repository. */
#pragma once

#include "git/config.h"

struct git_user {
	struct git_config config; /* in git's order, with includes followed; without its text */
	struct strings files;	  /* every file that git would look in, present or not */
};

/* git_dir, or NULL, decides the conditional includes. What cannot be read is passed over. */
struct git_user git_user_read(struct arena *arena, const char *home, const char *git_dir);

/* The file that a path-valued setting names: "~/" is home, and a relative one is below dir. */
const char *git_setting_path(struct arena *arena, const char *value, const char *home,
			     const char *dir);

/* Whether key is include.path or a conditional include's path. */
bool git_key_includes(const char *key);

/* The file of patterns that the user ignores everywhere. */
const char *git_user_ignore_file(struct arena *arena, const struct git_user *user,
				 const char *home);
