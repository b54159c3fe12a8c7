/* What a request asks to have run, once the charter has allowed it. */
#pragma once

#include "shell/request.h"

/* It borrows from the request. */
struct order {
	const char *file, *directory;
	struct strings argv;
	struct span input;
	int64_t timeout_ms;
};

/* usual_timeout_ms holds where the request names none. A denial is sent as an event too. */
int order_read(struct request *request, int64_t usual_timeout_ms, struct order *out,
	       struct error *err);

/* How many bytes of output the reply may carry. */
size_t order_output_cap(const struct request *request);
