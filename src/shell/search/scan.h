/* Searches one file of any size in bounded memory, and writes the lines as grep -n does. */
#pragma once

#include "shell/search/matcher.h"
#include "shell/search/tree.h"

/* In a haul, each is followed by its text: a matching line, with the context that is its own. */
struct item {
	size_t size;
	size_t path_size; /* at the start of each line but the separator */
	bool is_stuck;	  /* the text is the path and line where the regex hit its limits */
};

/* Starts an item whose first line does not follow on from the last, if there is context. */
#define ITEM_SEPARATOR "--\n"

/* One thread's means of searching. Set the first three members, and leave the others zero. */
struct scanner {
	const struct pattern *pattern;
	size_t context;
	size_t bytes_max; /* once a haul has more text than this, no more is needed */

	struct matcher matcher;
	struct buf text, path, before;
};

void scan_file(struct scanner *scanner, const struct visit *visit);
void release_scanner(struct scanner *scanner);
