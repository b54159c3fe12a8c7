/* The operations that a manifest admits. Every other one is denied. */
#pragma once

#include "shell/request.h"

struct admitted {
	const struct operation *operation;
	struct json_object *schema;
	bool runs_programs;
};

struct operations {
	LIST_OF(struct admitted);
};

/* Admits those of the names that can be confined here, and returns the answer to the manifest. */
struct json_object *operations_admit(struct arena *arena, const struct strings *names,
				     struct operations *out);

/* The operation that a request names, if its arguments fit. Takes "op" and the like out of them. */
const struct admitted *operations_match(const struct operations *operations,
					struct request *request, struct error *err);

void release_operations(struct operations *operations);
