/* The tables, as a list of migrations. */
#pragma once

#include "store/store.h"

/* Applies the migrations that are missing, all or none. A newer schema is refused untouched. */
int schema_update(struct store *store, struct error *err);
