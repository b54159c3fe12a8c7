/* The names in a workspace that mean something to the host: the built-in policy. */
#pragma once

#include "base/buf.h"
#include "cage/plan.h"
#include "codec/digest.h"

/* A file or directory that makes some program of the host's run code without being asked. */
struct trigger {
	const char *path; /* below any directory */
	const struct rule *rule;
	const char *harmless_keys; /* for JSON: patterns of the top-level keys that start nothing */
};

/* Each ends with an empty entry. */
extern const struct trigger project_triggers[];
extern const struct trigger home_triggers[]; /* below the user's home only */

extern const struct rule rule_git_config, rule_git_hooks, rule_git_pointer;

/* Whether name is the first component of the trigger's path, in any letter case. */
bool trigger_starts_with(const struct trigger *trigger, const char *name);

/* Whether a new file of this kind can stay. */
bool trigger_is_harmless(const struct trigger *trigger, const char *path);

/* .env and .env.*, unless an example; and editors' copies of those. */
bool name_is_secret(const char *name);

/* Of those, the ones that hold real keys. Projects do track a .env.test. */
bool name_is_seldom_tracked(const char *name);

/* Whether a path below the top lies in a directory that builds fill and remove. */
bool path_is_build_output(const char *relative_path);

/* A directory that a package manager or a compiler fills. */
bool name_is_dependency(const char *name);

/* Whether anything here has a use for the name. */
bool name_is_notable(const char *name);

/* Of all of these tables. */
const struct digest *names_digest(void);
