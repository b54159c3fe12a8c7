/* MCP on standard input and output: one message a line. */
#pragma once

#include "manifest/options.h"

/* Runs until the input ends, and returns the exit status. command is for the record. */
int mcp_serve_stdio(struct arena *arena, const struct options *options, struct strings command,
		    int64_t wait_ms);
