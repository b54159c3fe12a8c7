#include "shell/exec/excerpt.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

ssize_t excerpt_read(struct excerpt *excerpt, int fd, size_t cap)
{
	int held;

	if (ioctl(fd, FIONREAD, &held) < 0)
		return -1;
	if (!held)
		return 0;
	ssize_t got = read(fd, buf_reserve(&excerpt->kept, (size_t)held), (size_t)held);
	if (got > 0)
		buf_commit(&excerpt->kept, (size_t)got);
	/* Seldom enough that each byte is moved at most once. */
	if (excerpt->kept.size > cap + cap / 2)
		excerpt_trim(excerpt, cap);
	return got;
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
