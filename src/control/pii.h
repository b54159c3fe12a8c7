/*
 * What identifies a person: e-mail addresses, phone numbers, card numbers, IBANs and US social
 * security numbers. Each needs a telling form or a check digit, so a bare run of digits passes.
 */
#pragma once

#include "control/shapes.h"

/* As shapes_scan(), and within the same bounds. */
void pii_scan(struct span text, size_t from, size_t to,
	      void (*report)(void *context, struct sighting sighting), void *context);
