/* Strings are most of the bytes in a message, so they are scanned many at a time. */
#pragma once

#include "base/buf.h"

/* How many bytes at the start of text stand for themselves in a JSON string. */
size_t json_plain_size(struct span text);
