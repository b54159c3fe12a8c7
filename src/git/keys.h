/* What a git setting can do to the person who next runs git. */
#pragma once

#include "git/config.h"

enum git_key_class {
	GIT_KEY_UNKNOWN,
	GIT_KEY_STARTS_PROGRAMS,
	GIT_KEY_SECRET,
	GIT_KEY_PREFERENCE, /* harmless, and the user's own holds in the cage too */
	GIT_KEY_LOCAL,	    /* harmless, and about one repository */
	GIT_KEY_TRACKING,   /* harmless, and carried out of the cage */
	GIT_KEY_ADDRESS,    /* the same, if the address is harmless */
};

enum git_key_class git_key_class(const char *key);

/*
 * Whether git reaches an address by its own transports, with no helper program. For one on this
 * machine, *local is its path; otherwise NULL.
 */
bool git_address_is_plain(const char *address, const char **local);

/* https://user:token@host/path without the user and the token. */
const char *git_address_without_login(struct arena *arena, const char *address);

bool git_config_has_login(struct arena *arena, const struct git_config *config);

/* The settings as text, without passwords and tokens, and without comments, which may hold some. */
const char *git_config_without_secrets(struct arena *arena, const struct git_config *config);

/* Appends the table, for the hash of the policy. */
void git_keys_describe(struct buf *out);
