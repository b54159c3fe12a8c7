#include "shell/search/finder.h"

#include <ctype.h>
#include <endian.h>
#include <stdint.h>
#include <string.h>

enum {
	LANE = 16, /* what every x86-64 and arm64 has */
	STRIDE = 4 * LANE,
	CASE_BIT = 0x20,
};

#define VECTOR __attribute__((vector_size(LANE)))

/* The bytes that code and prose have most of, with the commonest first. */
static const char common[] = " etaoinsr_lcdpumfh\t*(),;gbvy.=/wxk-ETASIRNOCLPD01";

static size_t rarity(const struct finder *finder, size_t offset)
{
	unsigned char byte = (unsigned char)finder->needle.data[offset];

	return (size_t)(strchrnul(common, finder->ignores_case ? tolower(byte) : byte) - common);
}

struct finder finder_of(const char *needle, bool ignores_case)
{
	struct finder finder = { span_of(needle), .ignores_case = ignores_case };

	/* A tie goes to the later byte, which keeps the two apart. */
	for (size_t at = 1; at < finder.needle.size; at++) {
		if (rarity(&finder, at) > rarity(&finder, finder.rarest)) {
			finder.next_rarest = finder.rarest;
			finder.rarest = at;
		} else if (at == 1 || rarity(&finder, at) >= rarity(&finder, finder.next_rarest)) {
			finder.next_rarest = at;
		}
	}
	return finder;
}

static bool is_at(const struct finder *finder, const char *place)
{
	const struct span *needle = &finder->needle;

	return finder->ignores_case ? strncasecmp(place, needle->data, needle->size) == 0
				    : memcmp(place, needle->data, needle->size) == 0;
}

/* All ones for each of the LANE places from this one on where the needle may start. */
static inline uint64_t VECTOR candidates(const struct finder *finder, const char *place)
{
	char fold = finder->ignores_case ? CASE_BIT : 0;
	char VECTOR one, other;

	memcpy(&one, place + finder->rarest, LANE);
	memcpy(&other, place + finder->next_rarest, LANE);
	return (uint64_t VECTOR)(
		((one | fold) == (char)(finder->needle.data[finder->rarest] | fold)) &
		((other | fold) == (char)(finder->needle.data[finder->next_rarest] | fold)));
}

/* The first of the STRIDE places from this one on where the needle starts, or NULL. */
static const char *check_stride(const struct finder *finder, const char *stride)
{
	for (const char *lane = stride; lane < stride + STRIDE; lane += LANE) {
		uint64_t VECTOR words = candidates(finder, lane);

		for (size_t half = 0; half < 2; half++) {
			for (uint64_t bits = le64toh(words[half]) & 0x0101010101010101; bits;
			     bits &= bits - 1) {
				const char *place = lane + 8 * half + __builtin_ctzll(bits) / 8;

				if (is_at(finder, place))
					return place;
			}
		}
	}
	return NULL;
}

size_t finder_next(const struct finder *finder, struct span text, size_t from)
{
	for (; from + finder->needle.size + STRIDE <= text.size; from += STRIDE) {
		const char *at = text.data + from, *found;
		uint64_t VECTOR any = candidates(finder, at) | candidates(finder, at + LANE) |
				      candidates(finder, at + 2 * LANE) |
				      candidates(finder, at + 3 * LANE);

		if ((any[0] | any[1]) && (found = check_stride(finder, at)))
			return (size_t)(found - text.data);
	}
	for (; from + finder->needle.size <= text.size; from++)
		if ((text.data[from + finder->rarest] | CASE_BIT) ==
			    (finder->needle.data[finder->rarest] | CASE_BIT) &&
		    is_at(finder, text.data + from))
			return from;
	return text.size;
}
