/* The shell's keepers (cage/keeper.h): where they come from, and the few that wait for work. */
#pragma once

#include "base/error.h"

/* Before any thread. With -1 for the spawner's channel, it forks a spawner. */
void keepers_begin(int spawner);

/* The channel of a keeper that is idle, unless it has ended since. Any thread may ask. */
int keepers_take(struct error *err);

/* Takes over the channel of a keeper that is idle again. */
void keepers_give_back(int keeper);

/* Once none is in use. */
void keepers_end(void);
