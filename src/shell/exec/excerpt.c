#include "shell/exec/excerpt.h"

#include <string.h>

void excerpt_add(struct excerpt *excerpt, struct span data, size_t cap)
{
	buf_add(&excerpt->kept, data.data, data.size);
	/* Seldom enough that each byte is moved at most once. */
	if (excerpt->kept.size > cap + cap / 2)
		excerpt_trim(excerpt, cap);
}

void excerpt_trim(struct excerpt *excerpt, size_t cap)
{
	struct buf *kept = &excerpt->kept;
	size_t head = cap / 2, tail = cap - head;

	if (kept->size <= cap)
		return;
	memmove(kept->data + head, kept->data + kept->size - tail, tail);
	excerpt->omitted += (int64_t)(kept->size - cap);
	excerpt->omitted_at = head;
	buf_cut(kept, cap);
}
