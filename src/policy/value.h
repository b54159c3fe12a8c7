/* Tests of a call's arguments, which are untrusted. */
#pragma once

#include "policy/match.h"

/* An argument that is missing or null passes no test. One of another type gives MAYBE. */
enum truth value_test_arguments(const struct value_test *test, struct json_object *arguments);

/* Whether any value could pass. */
bool value_test_can_hold(const struct value_test *test);
