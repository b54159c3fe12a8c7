/*
 * The database and the state directory around it. SQL is written once, in the subset that SQLite
 * and PostgreSQL share, with parameters $1, $2, ...; a driver carries it out.
 * A store belongs to one thread. What it returns may have been tampered with.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/list.h"

struct store;

/*
 * Opens the store and brings its schema up to date. Where there is none yet, it is made only if
 * create is set; otherwise *out is NULL and nothing is touched.
 */
int store_open(const char *state, bool create, struct store **out, struct error *err);
void release_store(struct store **store);

/*
 * For a process about to exit, between transactions: the kernel closes the database sooner than its
 * driver would. After this only store_dir() and release_store() may be called.
 */
void store_leave_open(struct store *store);

/* The state directory, borrowed. */
int store_dir(const struct store *store);

/* Words errno, from a call on a file in the state directory, as a cause and a remedy. */
void store_explain_errno(const struct store *store, struct error *err);
void store_explain_damage(const struct store *store, const char *symptom, struct error *err);

#define fail_store(...) (store_explain_errno(__VA_ARGS__), -1)
#define fail_damaged(...) (store_explain_damage(__VA_ARGS__), -1)

enum access {
	ACCESS_READ,	/* one snapshot, which waits for nobody */
	ACCESS_WRITE,	/* the only writer, after a bounded wait */
	ACCESS_DURABLE, /* the same, and its commit waits for the disk: it survives a power cut */
};

/* Zeroed, it is not open. One that goes out of scope uncommitted is rolled back. */
struct transaction {
	struct store *store;
};

int store_begin(struct store *store, enum access access, struct transaction *out,
		struct error *err);

/* Once this returns 0, what was written survives the death of the process. */
int store_commit(struct transaction *transaction, struct error *err);
void release_transaction(struct transaction *transaction);

struct value {
	enum {
		VALUE_NULL,
		VALUE_INT,
		VALUE_TEXT,
		VALUE_BYTES
	} type;
	int64_t number;
	struct span bytes; /* in a result, a NUL follows them */
};

struct value value_int(int64_t number);
struct value value_text(const char *text); /* NULL gives NULL */
struct value value_bytes(struct span bytes);

struct values {
	LIST_OF(struct value);
};

#define VALUES(...)                                                                                \
	((struct values){ (struct value[]){ __VA_ARGS__ },                                         \
			  ARRAY_SIZE(((struct value[]){ __VA_ARGS__ })) })
#define NO_VALUES ((struct values){ 0 })

/*
 * Runs one statement to its end, so that no slow reader of the result holds up the database.
 * *out gets the columns of each row in turn, and lives as long as the arena.
 */
int store_query(struct store *store, struct arena *arena, const char *sql, struct values params,
		struct values *out, struct error *err);

/* Runs one statement inside a write transaction. Returns how many rows it changed. */
int store_change(struct store *store, const char *sql, struct values params, struct error *err);

/* Checks the engine's own structures, reading all of them. */
int store_check(struct store *store, struct error *err);

/* Gives the space of deleted rows back to the file system. Other writers get turns meanwhile. */
int store_shrink(struct store *store, struct error *err);
