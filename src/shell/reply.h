/* The shell's output. Any thread may write; each frame goes out whole. */
#pragma once

#include "shell/request.h"

/* Takes over the head. Once nobody reads the output, frames are dropped. */
void reply_send(struct json_object *head, struct span body);

/* Sends the request's result and body, or the error if there is one. An id of 0 is left out. */
void reply_to(struct request *request, const struct error *err);
