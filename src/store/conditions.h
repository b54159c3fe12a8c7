/* The clause that selects a list of rows, from the members of a filter that are set. */
#pragma once

#include "store/store.h"

struct condition {
	bool wanted;
	const char *test; /* such as "status =" */
	struct value value;
};

/* The conditions end with an empty entry. A limit of 0 is none. Adds the values to *params. */
const char *conditions_clause(struct arena *arena, const struct condition *conditions,
			      const char *order, int64_t limit, struct values *params);
