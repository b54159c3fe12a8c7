/* What a scalar without quotes means, by YAML 1.2's core schema. libyaml leaves that to us. */
#pragma once

#include "codec/json.h"

/* Fails for a number that JSON cannot hold. */
int yaml_scalar(const char *text, struct json_object **out, struct error *err);
