/* Every tool that there is. The gate, MCP, `durward tools` and docs/tools.md all go by this. */
#pragma once

#include "gateway/tool.h"

/* Ends with NULL. */
extern const struct tool *const tools[];

const struct tool *tool_find(const char *name);
struct strings tool_names(struct arena *arena);
