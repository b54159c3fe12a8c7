/* SHA-256, written as sha256sum writes it. */
#pragma once

#include <sodium/crypto_hash_sha256.h>

#include "base/buf.h"

struct digest {
	char hex[2 * crypto_hash_sha256_BYTES + 1];
};

struct digest digest_of(struct span data);

/* For data that arrives in pieces. */
struct digester {
	crypto_hash_sha256_state state;
};

void digester_start(struct digester *digester);
void digester_add(struct digester *digester, struct span data);
struct digest digester_finish(struct digester *digester);

/* Digests what is left to read from fd. Returns -1 and sets errno if it cannot be read. */
int digest_fd(int fd, struct digest *out);
