#include "unit.h"

#include <glob.h>
#include <json-c/linkhash.h>
#include <string.h>

#include "base/file.h"
#include "codec/schema.h"

#define SUITE "/usr/share/json-schema-test-suite/tests"

static struct error err;

static const char tool[] = SCHEMA({
	"type" : "object",
	"additionalProperties" : false,
	"required" : ["argv"],
	"properties" : {
		"argv" : { "type" : "array", "minItems" : 1, "items" : { "type" : "string" } },
		"path" : { "type" : "string", "maxLength" : 3 },
		"limit" : { "type" : "integer", "minimum" : 1 },
		"mode" : { "enum" : [ "read", "write" ] },
		"a/b" : { "type" : "object", "required" : ["id"] },
		"host" : {
			"anyOf" : [
				{ "type" : "string" },
				{ "type" : "array", "items" : { "type" : "string" } }
			]
		}
	}
});

static struct json_object *parsed(const char *text)
{
	struct json_object *value;

	assert_int_equal(json_decode(span_of(text), &value, &err), 0);
	return value;
}

TEST(a_fault_is_told_in_a_sentence_and_by_a_pointer)
{
	static const struct {
		const char *member, *pointer, *sentence;
	} faults[] = {
		{ "\"path\":5", "/path", "path must be a string, not a number" },
		{ "\"path\":\"éééé\"", "/path", "path must have at most 3 characters, not 4" },
		{ "\"pth\":\"\"", "/pth", "unknown key 'pth'; did you mean 'path'?" },
		{ "\"zzz\\u001b\":1", "/zzz\x1b",
		  "unknown key 'zzz\\x1b'; the keys are argv, path, limit, mode, a/b, host" },
		{ "\"limit\":1.5", "/limit", "limit must be an integer, not 1.5" },
		{ "\"limit\":1e30", "/limit", "limit must be an integer, not 1e30" },
		{ "\"limit\":0", "/limit", "limit must be at least 1, not 0" },
		{ "\"mode\":\"wirte\"", "/mode",
		  "mode must be 'read' or 'write', not 'wirte'; did you mean 'write'?" },
		{ "\"a/b\":{}", "/a~1b", "'id' is missing from a/b" },
		{ "\"host\":true", "/host", "host must be a string or an array, not a boolean" },
		{ "\"host\":[\"\",null]", "/host/1", "host[1] must be a string, not null" },
	};
	scoped(json) struct json_object *schema = schema_load(tool);
	scoped(arena) struct arena arena = { 0 };

	array_each(fault, faults) {
		scoped(json) struct json_object *value =
			parsed(arena_printf(&arena, "{\"argv\":[\"\"],%s}", fault->member));
		scoped(buf) struct buf pointer = { 0 };

		assert_int_equal(schema_check(schema, value, &pointer, &err), -1);
		assert_string_equal(err.text, fault->sentence);
		assert_string_equal(pointer.data, fault->pointer);
	}
}

TEST(a_mistyped_key_is_told_before_the_one_that_is_missing)
{
	scoped(json) struct json_object *schema = schema_load(tool);
	scoped(json) struct json_object *empty = parsed("{}"), *mistyped = parsed("{\"args\":1}");

	assert_int_equal(schema_check(schema, empty, NULL, &err), -1);
	assert_string_equal(err.text, "'argv' is missing");
	assert_int_equal(schema_check(schema, mistyped, NULL, &err), -1);
	assert_string_equal(err.text, "unknown key 'args'; did you mean 'argv'?");
}

TEST(an_integer_may_be_written_with_a_point)
{
	scoped(json) struct json_object *schema = schema_load(tool);
	scoped(json) struct json_object *value =
		parsed("{\"argv\":[\"\"],\"path\":\"ééé\",\"limit\":5.0,\"host\":[]}");

	assert_int_equal(schema_check(schema, value, NULL, &err), 0);
	assert_int_equal(json_get_int(value, "limit"), 5);
}

/* The test's own idea of the subset, so that a keyword cannot drop out of it unseen. */
static bool is_supported(const char *keyword, struct json_object *rule)
{
	scoped(arena) struct arena arena = { 0 };
	struct strings known = strings_split(
		&arena,
		"type properties required additionalProperties items enum const anyOf minimum "
		"maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems "
		"minProperties maxProperties title description default examples $schema $comment",
		' ');

	if (strcmp(keyword, "items") == 0)
		return !json_object_is_type(rule, json_type_array);
	return strings_have(&known, keyword) &&
	       (!strstr(keyword, "exclusive") || json_is_number(rule));
}

static const char *first_unsupported(struct json_object *schema);

static const char *first_unsupported_below(const char *keyword, struct json_object *rule)
{
	const char *found = NULL;

	if (strcmp(keyword, "properties") == 0) {
		json_object_object_foreach(rule, key, member)
			found = found ?: first_unsupported(json_get(rule, key));
	} else if (strcmp(keyword, "anyOf") == 0) {
		json_each(form, rule)
			found = found ?: first_unsupported(form);
	} else if (strcmp(keyword, "items") == 0 || strcmp(keyword, "additionalProperties") == 0) {
		found = first_unsupported(rule);
	}
	return found;
}

static const char *first_unsupported(struct json_object *schema)
{
	const char *found = NULL;

	if (!json_object_is_type(schema, json_type_object))
		return NULL;
	json_object_object_foreach(schema, keyword, rule)
		if (!found)
			found = is_supported(keyword, rule) ? first_unsupported_below(keyword, rule)
							    : keyword;
	return found;
}

struct tally {
	int accepted, refused, cases;
};

static void run_group(struct json_object *group, struct tally *tally)
{
	scoped(arena) struct arena arena = { 0 };
	struct json_object *schema = json_get(group, "schema");
	const char *unsupported = first_unsupported(schema);

	assert_int_equal(schema_vet(schema, &err), unsupported ? -1 : 0);
	if (unsupported) {
		assert_non_null(strstr(err.text, arena_printf(&arena, "'%s'", unsupported)));
		tally->refused++;
		return;
	}
	tally->accepted++;
	json_each(test, json_get(group, "tests")) {
		bool is_valid = schema_check(schema, json_get(test, "data"), NULL, &err) == 0;

		if (is_valid != json_get_bool(test, "valid"))
			assert_string_equal(json_get_text(test, "description"), "agreed with");
		tally->cases++;
	}
}

/* The suite has no later draft, and these keywords have meant the same since draft 4. */
TEST(the_checker_agrees_with_the_public_test_suite_or_names_what_it_lacks)
{
	scoped(arena) struct arena arena = { 0 };
	struct tally tally = { 0 };
	glob_t files;

	assert_int_equal(glob(SUITE "/draft[467]/*.json", 0, NULL, &files), 0);
	for (char **path = files.gl_pathv; *path; path++) {
		scoped(json) struct json_object *groups = NULL;
		struct span text;

		assert_int_equal(file_read(&arena, AT_FDCWD, *path, 1 << 20, &text, &err), 0);
		groups = parsed(text.data);
		json_each(group, groups)
			run_group(group, &tally);
	}
	globfree(&files);
	print_message("%d schemas with %d cases; %d refused\n", tally.accepted, tally.cases,
		      tally.refused);
	assert_true(tally.accepted > 100 && tally.cases > 500 && tally.refused > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_fault_is_told_in_a_sentence_and_by_a_pointer),
		cmocka_unit_test(a_mistyped_key_is_told_before_the_one_that_is_missing),
		cmocka_unit_test(an_integer_may_be_written_with_a_point),
		cmocka_unit_test(
			the_checker_agrees_with_the_public_test_suite_or_names_what_it_lacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
