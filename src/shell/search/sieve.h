/* Which paths a walk leaves out: by policy, by ignore files and by the request's glob. */
#pragma once

#include "shell/search/ignore.h"
#include "shell/search/tally.h"

/* It does not change once it is read, so threads share it. */
struct sieve {
	struct request *request;
	const char *root; /* the request's path: absolute and clean */
	size_t root_size; /* where the rest of a path below it starts */
	struct wildcards excluded, wanted;
	bool obeys_ignores;
};

/* From a request's `path`, `glob`, `exclude` and `ignored`. */
int sieve_read(struct request *request, struct sieve *out, struct error *err);

/* Whether policy leaves out this absolute path, or a directory above it. */
bool sieve_excludes(const struct sieve *sieve, const char *path);

/* The rules from above the root that are in force in it. The caller releases them. */
struct ignore *sieve_rules_above(const struct sieve *sieve, struct tally *tally);

/* What a directory holds that bears on the rules. */
struct landmarks {
	bool has_git, has_gitignore;
};

/* Turns the rules of a directory's parent into its own. */
void sieve_enter(const struct sieve *sieve, const char *dir, struct landmarks landmarks,
		 struct ignore **rules, struct tally *tally);

struct passage {
	bool is_wanted, is_entered;
};

/* For an absolute path in a directory that was entered, and whose rules those are. */
struct passage sieve_pass(const struct sieve *sieve, const struct ignore *rules, const char *path,
			  const struct leaf *leaf, struct tally *tally);
