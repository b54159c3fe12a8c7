/* The shell's main loop: the manifest, and then requests until the input ends. */
#pragma once

#include "base/error.h"

/* Returns when every request has its answer. Fails, after an error frame, for a bad manifest. */
int shell_serve(struct error *err);
