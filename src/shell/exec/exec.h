#pragma once

#include "shell/request.h"

/* Ends with NULL. */
extern const struct operation *const exec_operations[];

/* Before any thread. spawner is the descriptor that came with --spawner, or -1. */
void exec_begin(int spawner);

/* At the end of the input: returns once nothing that was started is alive. */
void exec_end(void);
