/* What a search or a find left out or altered, and the notes that say so. */
#pragma once

#include "shell/listing.h"

enum omission {
	OMIT_EXCLUDED,
	OMIT_IGNORED,
	OMIT_RULES,
	OMIT_COSTLY_RULES,
	OMIT_UNREADABLE,
	OMIT_TOO_DEEP,
	OMIT_KERNEL,
	OMIT_BINARY,
	OMIT_LINE_PARTS,
	OMIT_MALFORMED,
	OMIT_KINDS,
};

struct tally {
	size_t counts[OMIT_KINDS];
};

bool tally_is_empty(const struct tally *tally);
void tally_add(struct tally *total, const struct tally *part);
void tally_note(const struct tally *tally, struct listing *listing);
