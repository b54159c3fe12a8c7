/*
 * The cage's pid 1. It builds the cage, starts the command, reaps, carries out orders, and is the
 * shell's spawner. It keeps the namespace's capabilities and stays outside Landlock, so nothing
 * inside may reach it: it is not dumpable, and it handles no signal that a process could use
 * against it.
 */
#pragma once

#include <sched.h>

#include "cage/cage.h"
#include "cage/namespaces.h"

__attribute__((noreturn)) void init_main(const struct launch *launch,
					 const struct identity *outside,
					 const cpu_set_t *processors, int channel, int starter);
