/* The man page, from the commands' own descriptions. */
#pragma once

#include "base/arena.h"

/* Prints durward(1) as roff. */
void manual_print(struct arena *arena);
