/* A known secret never comes through, and it does not matter how the text is divided. */
#include "fuzz.h"

#include <sys/param.h>

#include "control/mask.h"

#define SECRET "hunter2-zebra"

static void mask_in_pieces(const struct masking *masking, struct span text, size_t piece,
			   struct buf *out)
{
	scoped(masker) struct masker masker = { masking };

	for (size_t done = 0; done < text.size; done += piece)
		masker_add(&masker, (struct span){ text.data + done, MIN(piece, text.size - done) },
			   out);
	masker_finish(&masker, out);
	assert(masker.count || same_bytes(buf_span(out), text));
}

static void fuzz(struct arena *arena, struct span input)
{
	scoped(buf) struct buf whole = { 0 }, divided = { 0 };
	struct strings secrets = strings_split(arena, SECRET, ' ');
	struct masking masking = { mask_literals(arena, &secrets), .pii = input.size % 2 };

	mask_in_pieces(&masking, input, input.size, &whole);
	mask_in_pieces(&masking, input, 1 + input.size % 7 + input.size / 8, &divided);
	assert(same_bytes(buf_span(&whole), buf_span(&divided)));
	assert(!memmem(buf_span(&whole).data, whole.size, SECRET, strlen(SECRET)));
}
