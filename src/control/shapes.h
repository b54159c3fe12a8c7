/* What secrets look like. No shape depends on more than the stated bytes around its start. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

enum {
	SHAPE_BEHIND = 16,
	SHAPE_AHEAD = 16 * 1024,
};

/* What a secret of unknown length is made of. It ends at the first byte that does not fit. */
enum alphabet {
	ALPHABET_NONE,
	ALPHABET_TOKEN,
	ALPHABET_DOTTED,
	ALPHABET_WORD,
	ALPHABET_IN_SINGLE_QUOTES,
	ALPHABET_IN_DOUBLE_QUOTES,
	ALPHABET_PEM,
	ALPHABET_COUNT
};

/* Whether the byte at *at fits. The byte before it must be readable. */
bool alphabet_has(enum alphabet alphabet, const char *at);

/* A secret: size bytes from start, and then as many as the alphabet allows. */
struct sighting {
	size_t start, size;
	enum alphabet alphabet;
};

/* Reports each secret that is given away by what starts between two offsets. Takes linear time. */
void shapes_scan(struct span text, size_t from, size_t to,
		 void (*report)(void *context, struct sighting sighting), void *context);

/* Whether a word may start here. What ends an escape (\n, %3D, a colour) is no part of one. */
bool shape_starts_word(const char *text, size_t at);

/* Whether a name such as API_KEY or --password says plainly that its value is a secret. */
bool shape_names_secret(struct span name);

/* If text starts inside a private key, the offset of the key's end; otherwise 0. */
size_t shape_key_remainder(struct span text);
