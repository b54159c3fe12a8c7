/* Giving a file new content: in one step, and with all else about it as it was. */
#pragma once

#include "shell/files/change.h"

/* file is the regular file that place->st describes, or -1 if there is none yet. */
int save(struct request *request, const struct place *place, int file, struct span content,
	 struct error *err);
