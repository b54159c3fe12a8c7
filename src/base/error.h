/*
 * An error is a kind for programs and a sentence for people. It lives on the caller's stack.
 * A function that takes one returns -1 after filling it in, and prints nothing.
 * The sentence may quote untrusted text: print it with say().
 */
#pragma once

enum error_kind {
	ERR_NONE,
	ERR_INVALID,	 /* the input is malformed */
	ERR_NOT_FOUND,	 /* the input names something that does not exist */
	ERR_CONFLICT,	 /* the thing is not in a state that allows this */
	ERR_REFUSED,	 /* it would be unsafe */
	ERR_UNSUPPORTED, /* this machine or this release cannot do it */
	ERR_LIMIT,	 /* a stated limit was passed */
	ERR_DAMAGED,	 /* stored data is not what was written */
	ERR_SYSTEM,	 /* a system call failed; see errnum */
};

struct error {
	enum error_kind kind;
	int errnum;
	char text[1024];
};

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

PRINTF_LIKE(3) void error_set(struct error *err, enum error_kind kind, const char *format, ...);

/* Appends ": " and errno's description. errno is kept. */
PRINTF_LIKE(2) void error_set_errno(struct error *err, const char *format, ...);

/* Puts "CONTEXT: " before the sentence that is already there. */
PRINTF_LIKE(2) void error_add_context(struct error *err, const char *format, ...);

/* Macros, so that the compiler sees the -1. */
#define fail(...) (error_set(__VA_ARGS__), -1)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), -1)
#define fail_context(...) (error_add_context(__VA_ARGS__), -1)
