/* Gathers the responses to a batch into one. */
#pragma once

#include "mcp/link.h"

/* A link that so many messages share. It finishes `whole` when each of them has finished. */
struct link batch_link(struct link whole, size_t count);
