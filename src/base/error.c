#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(struct error *err, const char *cause)
{
	/* A long path gives way to the cause, which is the part that people need. */
	size_t cause_size = strnlen(cause, sizeof(err->text) / 2);
	char *end = err->text + strnlen(err->text, sizeof(err->text) - cause_size - sizeof(": "));

	end = mempcpy(stpcpy(end, ": "), cause, cause_size);
	*end = '\0';
}

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	err->kind = kind;
	err->errnum = 0;
}

void error_set_errno(struct error *err, const char *format, ...)
{
	va_list args;

	err->kind = ERR_SYSTEM;
	err->errnum = errno;
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	append_cause(err, strerror(err->errnum));
	errno = err->errnum;
}

void error_add_context(struct error *err, const char *format, ...)
{
	struct error cause = *err;
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	append_cause(err, cause.text);
}
