/* A run's catalogue, as tools/list gives it. */
#pragma once

#include "gateway/tool.h"
#include "mcp/client.h"

struct json_object *listing_of(const struct catalogue *catalogue, const struct client *client);
