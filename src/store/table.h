/* Rows as structs. One list of columns gives a table's SQL, its checks and its JSON. */
#pragma once

#include "codec/json.h"
#include "store/store.h"

/* NULL in a column of numbers, none of which is negative. */
enum {
	ABSENT = -1
};

/* The traits of a column. */
enum {
	COLUMN_OPTIONAL = 1, /* may be NULL */
	COLUMN_CHANGES = 2,  /* table_update() writes it */
};

struct column {
	const char *name; /* in SQL and in the struct */
	size_t offset;
	const char *key; /* in JSON, or NULL to leave it out */
	enum {
		COLUMN_TEXT, /* const char * */
		COLUMN_JSON, /* const char *, encoded */
		COLUMN_INT,  /* int64_t */
		COLUMN_TIME, /* int64_t, wall milliseconds */
	} type;
	unsigned traits;
};

#define COLUMN(row, member) #member, offsetof(struct row, member)

struct table {
	const char *name;
	size_t row_size;
	const struct column *columns; /* ends with an empty entry */
};

// NOLINTBEGIN(bugprone-macro-parentheses): column is a declarator
#define table_each(column, table)                                                                  \
	for (const struct column *column = (table)->columns; (column)->name; (column)++)
// NOLINTEND(bugprone-macro-parentheses)

struct value column_value(const struct column *column, const void *row);

/*
 * Reads the rows that a clause such as "WHERE id = $1" selects into an array in the arena.
 * A value of the wrong type is reported as damage, so a row is always safe to use.
 */
int table_select(struct store *store, struct arena *arena, const struct table *table,
		 const char *clause, struct values params, void **rows, size_t *count,
		 struct error *err);

int table_insert(struct store *store, const struct table *table, const void *row,
		 struct error *err);

/* Returns how many rows the clause selected. */
int table_update(struct store *store, const struct table *table, const void *row,
		 const char *clause, struct values params, struct error *err);

struct json_object *table_json(const struct table *table, const void *row);

/* Sets each column whose key the object has. */
void table_assign(struct arena *arena, const struct table *table, void *row,
		  struct json_object *object);

/* The first column in which two rows differ, or NULL. */
const struct column *table_difference(const struct table *table, const void *a, const void *b);
