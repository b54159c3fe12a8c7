/* The capability shell's executable, which durward carries within its own. */
#pragma once

#include "base/buf.h"

struct span shell_program(void);
