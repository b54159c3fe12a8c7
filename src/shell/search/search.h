#pragma once

#include "shell/request.h"

/* Ends with NULL. */
extern const struct operation *const search_operations[];
