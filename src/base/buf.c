#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

char *buf_reserve(struct buf *buf, size_t size)
{
	if (!buf->data || size >= buf->room - buf->size) {
		size_t needed = buf->size + size + 1;

		buf->room = needed > buf->room * 2 ? needed + 128 : buf->room * 2;
		buf->data = must_have(needed > size ? realloc(buf->data, buf->room) : NULL);
	}
	return buf->data + buf->size;
}

void buf_commit(struct buf *buf, size_t size)
{
	buf->size += size;
	buf->data[buf->size] = '\0';
}

void buf_cut(struct buf *buf, size_t size)
{
	if (size < buf->size) {
		buf->size = size;
		buf->data[size] = '\0';
	}
}

void buf_drop(struct buf *buf, size_t size)
{
	if (size) {
		memmove(buf->data, buf->data + size, buf->size - size);
		buf_cut(buf, buf->size - size);
	}
}

void buf_add(struct buf *buf, const void *data, size_t size)
{
	char *end = buf_reserve(buf, size);

	if (size)
		memcpy(end, data, size);
	buf_commit(buf, size);
}

void buf_puts(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_putc(struct buf *buf, char byte)
{
	buf_add(buf, &byte, 1);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	char *text = NULL;
	va_list args;

	va_start(args, format);
	int size = vasprintf(&text, format, args);
	va_end(args);
	buf_add(buf, must_have(size < 0 ? NULL : text), (size_t)size);
	free(text);
}

struct span buf_span(const struct buf *buf)
{
	return (struct span){ buf->data ? buf->data : "", buf->size };
}

char *buf_keep(struct arena *arena, const struct buf *buf)
{
	return arena_copy(arena, buf->data, buf->size);
}

void release_buf(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}
