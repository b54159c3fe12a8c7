/* Programs that outlive the request which started them. A thread gathers the output of each. */
#pragma once

#include "shell/request.h"

int background_start(struct request *request, struct error *err);
int background_read(struct request *request, struct error *err);
int background_stop(struct request *request, struct error *err);

/* Once no request is running: stops them all, and waits. */
void background_end(void);
