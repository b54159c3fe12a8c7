/*
 * Landlock, the second wall behind the mounts: whatever descriptor or path the command comes by,
 * it reads only below the cage's root and writes only where a rule says so.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum {
	LANDLOCK_ABI_LEAST = 2,	  /* ABI 1 forbids every rename between directories */
	LANDLOCK_ABI_SCOPES = 6,  /* signals and abstract sockets */
	LANDLOCK_ABI_SOCKETS = 9, /* the host's pathname sockets */
};

enum landlock_grant {
	LANDLOCK_READ,
	LANDLOCK_DEVICE, /* read, write and control what is there; make and remove nothing */
	LANDLOCK_WRITE,
	LANDLOCK_CONNECT, /* also to any socket there, whoever made it */
};

struct landlock {
	int ruleset;
	int abi;
};

/* The kernel's ABI, or the lower one that DURWARD_LANDLOCK_ABI names. */
int landlock_find_abi(int *abi, struct error *err);

/*
 * Each process that enforces a ruleset has a domain of its own. If they are to reach each other's
 * abstract sockets, only the network namespace keeps them from the host's.
 */
int landlock_create(int abi, bool shares_sockets, struct landlock *out, struct error *err);

/* Grants access to what fd refers to, and all below it. */
int landlock_allow(const struct landlock *landlock, int fd, enum landlock_grant grant,
		   struct error *err);

/* For the calling thread and all that it starts. no_new_privs is set already. */
int landlock_enforce(const struct landlock *landlock, struct error *err);
