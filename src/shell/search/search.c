#include "shell/search/search.h"

const struct operation *const search_operations[] = { NULL };
