#include "base/id.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "base/list.h"

struct id id_new(const char *prefix)
{
	/* Without i, l, o and u, which are misread. */
	static const char alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";
	unsigned char random[16];
	struct id id = { 0 };

	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		abort();
	char *end = mempcpy(id.text, prefix, strnlen(prefix, sizeof(id.text) - sizeof(random) - 2));
	*end++ = '_';
	array_each(byte, random)
		*end++ = alphabet[*byte % 32];
	return id;
}
