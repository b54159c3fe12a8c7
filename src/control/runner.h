/* Which build of durward this is. */
#pragma once

#include "codec/digest.h"

/*
 * The SHA-256 of the running program. Computing it takes longer than a launch, so it is kept in the
 * state directory for as long as the program's file stays the same.
 */
int runner_digest(int state, struct digest *out, struct error *err);
