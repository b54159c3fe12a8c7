/* The options that the commands which cage something share. */
#pragma once

#include "cli/command.h"
#include "manifest/options.h"

/* Sets those that were given, over the defaults in *options. */
int options_read(struct arena *arena, const struct args *args, struct options *options,
		 struct error *err);

/* Also after a failure. */
void release_options(struct options *options);
