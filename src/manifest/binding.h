/* Write scopes bind the file tools whole. Processes are bound as far as mounts can say the same. */
#pragma once

#include "manifest/manifest.h"

/* Guards what exists and is denied. Before the workspace's own defaults are planned. */
void binding_plan(struct arena *arena, struct manifest *manifest);

/*
 * With the finished plan: "wholly"; "existing-files", if a process can still make a new file that
 * matches; or "no".
 */
const char *binding_of(const struct manifest *manifest, const struct scope *scope);
