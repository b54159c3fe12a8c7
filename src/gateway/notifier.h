/* Tells the user that a question is waiting, by a command of theirs that runs outside the cage. */
#pragma once

#include "store/approvals.h"

/* Starts the command and does not wait for it. It gets the approval as stored, so masked. */
int notifier_tell(const char *command, const struct approval *approval, struct error *err);
