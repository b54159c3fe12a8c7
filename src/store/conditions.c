#include "store/conditions.h"

#include "base/scoped.h"

const char *conditions_clause(struct arena *arena, const struct condition *conditions,
			      const char *order, int64_t limit, struct values *params)
{
	scoped(buf) struct buf clause = { 0 };

	for (const struct condition *condition = conditions; condition->test; condition++) {
		if (!condition->wanted)
			continue;
		list_add(arena, params, condition->value);
		buf_printf(&clause, "%s %s $%zu ", clause.size ? "AND" : "WHERE", condition->test,
			   params->count);
	}
	list_add(arena, params, value_int(limit ? limit : INT64_MAX));
	buf_printf(&clause, "ORDER BY %s LIMIT $%zu", order, params->count);
	return buf_keep(arena, &clause);
}
