/* Git's configuration files, read and edited without running git. The text is untrusted. */
#pragma once

#include "base/buf.h"
#include "base/list.h"

enum {
	GIT_CONFIG_MAX = 4 << 20
};

struct git_setting {
	const char *key;    /* "remote.Origin.url": only the middle part keeps its case */
	const char *value;  /* "true" for a name that stands alone */
	struct span text;   /* where it stands in the file */
	struct span header; /* and where its [section] does */
};

struct git_config {
	LIST_OF(struct git_setting);
	struct span text;
};

/* Follows no include. The result borrows text. */
int git_config_parse(struct arena *arena, struct span text, struct git_config *out,
		     struct error *err);

int git_config_read(struct arena *arena, const char *path, struct git_config *out,
		    struct error *err);

/* The last value of key, or NULL. */
const char *git_config_get(const struct git_config *config, const char *key);

/* The keys whose values differ between the two, sorted. */
struct strings git_config_changes(struct arena *arena, const struct git_config *before,
				  const struct git_config *after);

/* Appends one setting, with its header unless it is in the section of previous, which may be NULL.
 */
void git_config_print(struct buf *out, const char *previous, const char *key, const char *value);

/* The text of config, with the values of the sorted keys taken from source. No other byte changes.
 */
struct span git_config_replace(struct arena *arena, const struct git_config *config,
			       const struct strings *keys, const struct git_config *source);
