/* Reading the manifest. */
#pragma once

#include "shell/request.h"

enum {
	SHELL_PROTOCOL = 1
};

/* The charter borrows from the manifest, which is untrusted, and from the arena. */
int charter_read(struct arena *arena, struct json_object *manifest, struct charter *out,
		 struct error *err);
