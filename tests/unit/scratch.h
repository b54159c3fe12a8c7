/* For tests of the record: a new state directory for each, and SQL run behind durward's back. */
#pragma once

#include "unit.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "store/store.h"

static struct arena arena;
static struct error err;
static const char *top, *state_dir;
static struct store *store; /* NULL until a test opens it */

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_make, scratch_remove)

/* Shows the error's sentence where a bare assertion would show -1. */
#define assert_ok(call) assert_string_equal((call) < 0 ? err.text : "", "")

#define assert_says(text, part) assert_string_equal(strstr(text, part) ? (part) : (text), part)

#define assert_refused(call, error_kind, part)                                                     \
	do {                                                                                       \
		assert_int_equal(call, -1);                                                        \
		assert_says(err.text, part);                                                       \
		assert_int_equal(err.kind, error_kind);                                            \
	} while (0)

static inline int scratch_make(void **state __attribute__((unused)))
{
	top = mkdtemp(arena_strdup(&arena, "/tmp/durward-unit-XXXXXX"));
	assert_non_null(top);
	state_dir = path_join(&arena, top, "state");
	return 0;
}

static inline int scratch_remove(void **state __attribute__((unused)))
{
	release_store(&store);
	scoped(fd) int parent = open(path_parent(&arena, top), O_PATH | O_CLOEXEC);
	int result = tree_remove(parent, path_name(top));

	release_arena(&arena);
	return result;
}

static inline const char *in_state(const char *name)
{
	return path_join(&arena, state_dir, name);
}

static inline size_t count_entries(const char *path)
{
	scoped(dir) DIR *dir = opendir(path);
	size_t count = 0;

	while (dir && dir_next(dir))
		count++;
	return count;
}

/* As the sqlite3 program would. Returns the first value of the last row, or the complaint. */
static inline const char *outside_sql(const char *sql)
{
	const char *result = "";
	char *complaint = NULL, **cells = NULL;
	int rows = 0, columns = 0;
	sqlite3 *db;

	assert_int_equal(sqlite3_open(in_state("durward.db"), &db), SQLITE_OK);
	if (sqlite3_get_table(db, sql, &cells, &rows, &columns, &complaint) != SQLITE_OK)
		result = arena_strdup(&arena, complaint);
	else if (rows && cells[rows * columns])
		result = arena_strdup(&arena, cells[rows * columns]);
	sqlite3_free(complaint);
	sqlite3_free_table(cells);
	sqlite3_close(db);
	return result;
}
