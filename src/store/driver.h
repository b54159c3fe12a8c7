/* What a database engine provides. The contracts are those of store.h. */
#pragma once

#include "store/store.h"

/* How an engine spells one of the {words} in the migrations. */
struct spelling {
	const char *word, *sql;
};

struct driver {
	const struct spelling *spellings; /* ends with an empty entry */

	/* Sets store->engine, unless there is no database and create is not set. */
	int (*open)(struct store *store, bool create, struct error *err);
	void (*close)(struct store *store);

	int (*begin)(struct store *store, enum access access, struct error *err);
	int (*commit)(struct store *store, struct error *err);

	/* Follows every begin that succeeded, and undoes what was not committed. */
	void (*end)(struct store *store);

	/* Returns how many rows it changed. Without out, rows are dropped. */
	int (*query)(struct store *store, struct arena *arena, const char *sql,
		     struct values params, struct values *out, struct error *err);

	/* How many migrations have been applied. */
	int (*version)(struct store *store, int64_t *out, struct error *err);

	/* Inside a write transaction, runs the statements that lead to a version, and notes it. */
	int (*migrate)(struct store *store, const char *script, int64_t version, struct error *err);

	int (*check)(struct store *store, struct error *err);
	int (*shrink)(struct store *store, struct error *err);
};

struct store {
	const struct driver *driver;
	struct engine *engine; /* the driver's own */
	struct arena arena;
	const char *path;
	int dir;
};

extern const struct driver sqlite_driver;
