#include "store/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "store/driver.h"
#include "store/schema.h"

int store_open(const char *state, bool create, struct store **out, struct error *err)
{
	scoped(store) struct store *store = must_have(calloc(1, sizeof(*store)));

	*out = NULL;
	store->driver = &sqlite_driver;
	store->path = arena_strdup(&store->arena, state);
	store->dir = create ? dir_ensure(AT_FDCWD, state)
			    : open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->dir < 0)
		return !create && errno == ENOENT ? 0 : fail_store(store, err);
	if (store->driver->open(store, create, err) < 0)
		return -1;
	if (!store->engine)
		return 0;
	if (schema_update(store, err) < 0)
		return -1;
	*out = store;
	store = NULL;
	return 0;
}

void store_leave_open(struct store *store)
{
#ifdef __SANITIZE_ADDRESS__
	(void)store; /* it would count as a leak */
#else
	store->engine = NULL;
#endif
}

void release_store(struct store **store)
{
	if (!*store)
		return;
	if ((*store)->engine)
		(*store)->driver->close(*store);
	release_fd(&(*store)->dir);
	release_arena(&(*store)->arena);
	free(*store);
	*store = NULL;
}

int store_dir(const struct store *store)
{
	return store->dir;
}

void store_explain_errno(const struct store *store, struct error *err)
{
	int cause = errno;

	if (cause == ENOSPC || cause == EDQUOT)
		error_set(
			err, ERR_SYSTEM,
			"the disk that holds the record in %s is full; free some space, or set DURWARD_HOME to a directory on another disk",
			store->path);
	else
		error_set(
			err, ERR_SYSTEM,
			"cannot keep the record in %s (%s); put that right, or set DURWARD_HOME to a directory that you can write",
			store->path, strerror(cause));
	err->errnum = cause;
}

void store_explain_damage(const struct store *store, const char *symptom, struct error *err)
{
	error_set(
		err, ERR_DAMAGED,
		"the database in %s is damaged (%s); restore it from a backup, or move durward.db* out of that directory to start a new record",
		store->path, symptom);
}

int store_begin(struct store *store, enum access access, struct transaction *out, struct error *err)
{
	if (store->driver->begin(store, access, err) < 0)
		return -1;
	out->store = store;
	return 0;
}

int store_commit(struct transaction *transaction, struct error *err)
{
	int result = transaction->store->driver->commit(transaction->store, err);

	release_transaction(transaction);
	return result;
}

void release_transaction(struct transaction *transaction)
{
	if (transaction->store)
		transaction->store->driver->end(transaction->store);
	transaction->store = NULL;
}

struct value value_int(int64_t number)
{
	return (struct value){ VALUE_INT, .number = number };
}

struct value value_text(const char *text)
{
	return text ? (struct value){ VALUE_TEXT, .bytes = span_of(text) } : (struct value){ 0 };
}

struct value value_bytes(struct span bytes)
{
	return (struct value){ VALUE_BYTES, .bytes = bytes };
}

int store_query(struct store *store, struct arena *arena, const char *sql, struct values params,
		struct values *out, struct error *err)
{
	*out = NO_VALUES;
	return store->driver->query(store, arena, sql, params, out, err) < 0 ? -1 : 0;
}

int store_change(struct store *store, const char *sql, struct values params, struct error *err)
{
	return store->driver->query(store, NULL, sql, params, NULL, err);
}

int store_check(struct store *store, struct error *err)
{
	return store->driver->check(store, err);
}

int store_shrink(struct store *store, struct error *err)
{
	return store->driver->shrink(store, err);
}
