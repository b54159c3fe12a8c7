#include "codec/digest.h"

#include <errno.h>
#include <sodium/utils.h>
#include <unistd.h>

void digester_start(struct digester *digester)
{
	crypto_hash_sha256_init(&digester->state);
}

void digester_add(struct digester *digester, struct span data)
{
	crypto_hash_sha256_update(&digester->state, (const unsigned char *)data.data, data.size);
}

struct digest digester_finish(struct digester *digester)
{
	unsigned char bytes[crypto_hash_sha256_BYTES];
	struct digest digest;

	crypto_hash_sha256_final(&digester->state, bytes);
	sodium_bin2hex(digest.hex, sizeof(digest.hex), bytes, sizeof(bytes));
	return digest;
}

struct digest digest_of(struct span data)
{
	struct digester digester;

	digester_start(&digester);
	digester_add(&digester, data);
	return digester_finish(&digester);
}

int digest_fd(int fd, struct digest *out)
{
	struct digester digester;
	char chunk[32 * 1024];
	ssize_t got;

	digester_start(&digester);
	while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0)
		digester_add(&digester, (struct span){ chunk, (size_t)got });
	*out = digester_finish(&digester);
	return got < 0 ? -1 : 0;
}
