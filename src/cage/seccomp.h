/* The system call filter, which is compiled when durward is built. See syscalls.txt. */
#pragma once

#include "base/error.h"

/* For the calling thread and all that it starts. no_new_privs is set already. */
int seccomp_enforce(struct error *err);
