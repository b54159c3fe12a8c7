#include "store/table.h"

#include <string.h>

#include "base/clock.h"
#include "base/scoped.h"
#include "base/units.h"

static bool holds_number(const struct column *column)
{
	return column->type == COLUMN_INT || column->type == COLUMN_TIME;
}

struct value column_value(const struct column *column, const void *row)
{
	const void *member = (const char *)row + column->offset;

	if (!holds_number(column))
		return value_text(*(const char *const *)member);
	int64_t number = *(const int64_t *)member;
	return number == ABSENT ? (struct value){ VALUE_NULL } : value_int(number);
}

static void column_set(const struct column *column, void *row, struct value value)
{
	void *member = (char *)row + column->offset;

	if (holds_number(column))
		*(int64_t *)member = value.type == VALUE_INT ? value.number : ABSENT;
	else
		*(const char **)member = value.bytes.data;
}

static bool column_accepts(const struct column *column, struct value value)
{
	if (value.type == VALUE_NULL)
		return column->traits & COLUMN_OPTIONAL;
	if (holds_number(column))
		return value.type == VALUE_INT && value.number >= 0;
	return value.type == VALUE_TEXT && strlen(value.bytes.data) == value.bytes.size;
}

static void add_parameter(struct buf *sql, const char *lead, size_t number)
{
	buf_puts(sql, lead);
	buf_putc(sql, '$');
	buf_puts(sql, digits_of((int64_t)number).text);
}

/* Returns how many there are. */
static size_t add_column_names(struct buf *sql, const struct table *table)
{
	size_t count = 0;

	table_each(column, table) {
		buf_puts(sql, count++ ? ", " : "");
		buf_puts(sql, column->name);
	}
	return count;
}

int table_select(struct store *store, struct arena *arena, const struct table *table,
		 const char *clause, struct values params, void **rows, size_t *count,
		 struct error *err)
{
	scoped(buf) struct buf sql = { 0 };
	struct values values;

	buf_puts(&sql, "SELECT ");
	size_t width = add_column_names(&sql, table);
	buf_printf(&sql, " FROM %s %s", table->name, clause);
	if (store_query(store, arena, sql.data, params, &values, err) < 0)
		return -1;

	*count = values.count / width;
	*rows = arena_alloc(arena, *count * table->row_size);
	for (size_t at = 0; at < values.count; at++) {
		const struct column *column = &table->columns[at % width];

		if (!column_accepts(column, values.items[at]))
			return fail_damaged(store,
					    arena_printf(arena,
							 "%s.%s holds a value of the wrong type",
							 table->name, column->name),
					    err);
		column_set(column, (char *)*rows + at / width * table->row_size, values.items[at]);
	}
	return 0;
}

int table_insert(struct store *store, const struct table *table, const void *row, struct error *err)
{
	scoped(arena) struct arena arena = { 0 };
	scoped(buf) struct buf sql = { 0 };
	struct values params = { 0 };

	buf_printf(&sql, "INSERT INTO %s (", table->name);
	add_column_names(&sql, table);
	table_each(column, table) {
		list_add(&arena, &params, column_value(column, row));
		add_parameter(&sql, params.count == 1 ? ") VALUES (" : ", ", params.count);
	}
	buf_putc(&sql, ')');
	return store_change(store, sql.data, params, err) < 0 ? -1 : 0;
}

int table_update(struct store *store, const struct table *table, const void *row,
		 const char *clause, struct values params, struct error *err)
{
	scoped(arena) struct arena arena = { 0 };
	scoped(buf) struct buf sql = { 0 };
	struct values all = { 0 };

	list_each(param, &params)
		list_add(&arena, &all, *param);
	buf_printf(&sql, "UPDATE %s", table->name);
	table_each(column, table) {
		if (!(column->traits & COLUMN_CHANGES))
			continue;
		buf_puts(&sql, all.count == params.count ? " SET " : ", ");
		buf_puts(&sql, column->name);
		list_add(&arena, &all, column_value(column, row));
		add_parameter(&sql, " = ", all.count);
	}
	buf_printf(&sql, " %s", clause);
	return store_change(store, sql.data, all, err);
}

struct json_object *table_json(const struct table *table, const void *row)
{
	struct json_object *object = json_new_object();

	table_each(column, table) {
		struct value value = column_value(column, row);
		struct json_object *decoded;
		struct error malformed; /* then it is shown as the text that it is */

		if (!column->key)
			continue;
		if (value.type == VALUE_INT && column->type == COLUMN_TIME)
			json_set_text(object, column->key, clock_format(value.number).text);
		else if (value.type == VALUE_INT)
			json_set_int(object, column->key, value.number);
		else if (value.type == VALUE_TEXT && column->type == COLUMN_JSON &&
			 json_decode(value.bytes, &decoded, &malformed) == 0)
			json_set(object, column->key, decoded);
		else
			json_set_text(object, column->key, value.bytes.data);
	}
	return object;
}

void table_assign(struct arena *arena, const struct table *table, void *row,
		  struct json_object *object)
{
	table_each(column, table) {
		struct json_object *member;

		if (!column->key || !json_object_object_get_ex(object, column->key, &member))
			continue;
		if (!member)
			column_set(column, row, (struct value){ VALUE_NULL });
		else if (holds_number(column))
			column_set(column, row, value_int(json_object_get_int64(member)));
		else
			column_set(column, row,
				   value_text(arena_strdup(
					   arena, column->type == COLUMN_JSON
							  ? json_encode(member).data
							  : json_object_get_string(member))));
	}
}

const struct column *table_difference(const struct table *table, const void *a, const void *b)
{
	table_each(column, table) {
		struct value left = column_value(column, a), right = column_value(column, b);

		if (left.type != right.type || left.number != right.number ||
		    (left.type == VALUE_TEXT && strcmp(left.bytes.data, right.bytes.data) != 0))
			return column;
	}
	return NULL;
}
