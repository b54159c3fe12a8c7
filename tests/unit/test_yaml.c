#include "unit.h"

#include <string.h>

#include "base/scoped.h"
#include "codec/schema.h"
#include "codec/yaml.h"

static struct arena arena;
static struct error err;

static void assert_reads_as(struct span text, const char *json)
{
	scoped(document) struct document document = { 0 };

	if (yaml_decode(&arena, "f", text, &document, &err) < 0)
		assert_string_equal(err.text, json);
	assert_string_equal(json_encode(document.value).data, json);
}

static void assert_refused(struct span text, const char *sentence)
{
	struct document document;

	assert_int_equal(yaml_decode(&arena, "f", text, &document, &err), -1);
	if (!strstr(err.text, sentence))
		assert_string_equal(err.text, sentence);
}

TEST(scalars_follow_the_core_schema)
{
	assert_reads_as(
		BYTES("[no, on, True, false, ~, NULL, '1', \"true\", 1_000, 1.2.3, 30s, -]"),
		"[\"no\",\"on\",true,false,null,null,\"1\",\"true\",\"1_000\",\"1.2.3\",\"30s\",\"-\"]");
	assert_reads_as(BYTES("[-12, +3, 010, 0o17, 0x1F, 0.1, .5, 1e3, 2001-01-01, inf, 0x]"),
			"[-12,3,10,15,31,0.1,0.5,1e3,\"2001-01-01\",\"inf\",\"0x\"]");
	assert_reads_as(BYTES("1:\ntrue: |\n  2\n"), "{\"1\":null,\"true\":\"2\\n\"}");
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
	const struct span saved[] = {
		BYTES("a: é"),
		BYTES("\xef\xbb\xbf# note\r\n\r\na: é\r\n"),
		BYTES("---\na: é\n...\n"),
		BYTES("---\na: é\n---\n"),
		BYTES("\xff\xfe"
		      "a\0:\0 \0\xe9\0\r\0\n\0"),
		BYTES("\xfe\xff\0a\0:\0 \0\xe9"),
	};

	array_each(text, saved)
		assert_reads_as(*text, "{\"a\":\"é\"}");
}

TEST(what_cannot_be_kept_as_written_is_refused_with_its_line)
{
	assert_refused(BYTES("# nothing\n"), "f:1: it is empty");
	assert_refused(BYTES("a: 1\nb: 2\n'a': 3"),
		       "f:3: the key 'a' is repeated; it is on line 1");
	assert_refused(BYTES("a: 1\nb: &x [1]\nc: *x"), "f:2: anchors (&) and aliases (*)");
	assert_refused(BYTES("a: 1\nb: *x"), "f:2: anchors (&) and aliases (*)");
	assert_refused(BYTES("a: 1\nb: *.lock"), "f:2: a value that starts with * needs quotes");
	assert_refused(BYTES("a: !important"), "f:1: tags (!)");
	assert_refused(BYTES("a: 1\n---\nb: 2"), "f:3: a second document");
	assert_refused(BYTES("\na: \"x\\0y\""), "f:2: text must not hold a NUL");
	assert_refused(BYTES("a: 1\n\nb: caf\xe9s\n"), "f:3: invalid");
	assert_refused(BYTES("a:\n\t- b"), "f:2: indent with spaces");
	assert_refused(BYTES("a: 'b\n\n"), "that starts on line 1");
	assert_refused(BYTES("[a]: b"), "f:1: a key must be text");
	assert_refused(BYTES("a: 9223372036854775808"),
		       "f:1: the number 9223372036854775808 is out");
	assert_refused(BYTES("a: .nan"), "out of range");
	assert_refused(BYTES("a: 1e999"), "out of range");
}

TEST(depth_and_size_have_limits)
{
	char *text = arena_alloc(&arena, YAML_BYTES_MAX + 1);

	memset(text, '[', YAML_BYTES_MAX + 1);
	assert_refused((struct span){ text, YAML_BYTES_MAX + 1 }, "larger than 8 MiB");
	assert_refused((struct span){ text, YAML_BYTES_MAX }, "nested more than 32 deep");
	memset(text + JSON_DEPTH_MAX, ']', JSON_DEPTH_MAX);
	text[2 * JSON_DEPTH_MAX] = '\0';
	assert_reads_as(span_of(text), text);
}

TEST(a_flood_of_directives_is_refused)
{
	scoped(buf) struct buf text = { 0 };

	for (int i = 0; i < 100000; i++)
		buf_printf(&text, "%%TAG !t%d! x\n", i);
	assert_refused(buf_span(&text), "too many %TAG directives");
	assert_reads_as(BYTES("%YAML 1.2\n%TAG !t! x\n--- 1"), "1");
}

TEST(a_fault_is_blamed_on_the_line_of_its_key_or_item)
{
	scoped(json) struct json_object *schema = schema_load(
		SCHEMA({ "additionalProperties" : false, "properties" : { "id" : true } }));
	scoped(document) struct document document = { 0 };
	const struct {
		const char *pointer, *sentence;
	} blames[] = {
		{ "", "f:2: x" },	  { "/rules/1", "f:5: x" }, { "/rules/1/absent", "f:5: x" },
		{ "/rules/2", "f:2: x" }, { "/a~1b~0", "f:7: x" },
	};

	assert_int_equal(yaml_decode(&arena, "f",
				     BYTES("#\nrules:\n- id: a\n\n- id: b\n  idd: c\na/b~:\n  1"),
				     &document, &err),
			 0);
	array_each(blame, blames) {
		error_set(&err, ERR_INVALID, "x");
		yaml_blame(&document, blame->pointer, &err);
		assert_string_equal(err.text, blame->sentence);
	}
	assert_int_equal(yaml_check(&document, "/rules/0", schema, &err), 0);
	assert_int_equal(yaml_check(&document, "/rules/1", schema, &err), -1);
	assert_string_equal(err.text, "f:6: unknown key 'idd'; did you mean 'id'?");
}

TEST(what_is_written_looks_as_a_person_would_write_it)
{
	const char *text = "name: builder\ntools: [run, '*.c', 'no', '1']\nenv: {}\n"
			   "rules:\n- id: a\n  why: |\n    one\n    two\n- limit: 1.5\n";
	scoped(document) struct document document = { 0 };
	scoped(buf) struct buf written = { 0 };

	assert_int_equal(yaml_decode(&arena, "f", span_of(text), &document, &err), 0);
	yaml_encode(&written, document.value);
	assert_string_equal(written.data, text);
}

static const char *random_text(uint64_t *seed)
{
	static const char *const pieces[] = {
		"a",  " ", "\n",  "\r",	 "\t",	 "-", ":",    "#",	  "'",	    "\"",
		"\\", "1", ".",	  "e",	 "null", "*", "&",    "[",	  "}",	    ",",
		"?",  "|", "---", "...", "é",	 "😀", "\x1b", "\xc2\x85", "\u2028", "\ufeff",
	};
	const char *text = "";

	for (size_t count = random_below(seed, 5); count--;)
		text = arena_printf(&arena, "%s%s", text,
				    pieces[random_below(seed, ARRAY_SIZE(pieces))]);
	return text;
}

static struct json_object *random_value(uint64_t *seed, int depth)
{
	size_t kind = random_below(seed, depth < 3 ? 10 : 6);

	if (kind == 0)
		return json_object_new_double((double)random_below(seed, 2000) / 10 - 100);
	if (kind < 6)
		return json_text(kind == 1 ? NULL : random_text(seed));
	struct json_object *outer = kind < 8 ? json_new_array() : json_new_object();
	for (size_t count = random_below(seed, 4); count--;) {
		struct json_object *inner = random_value(seed, depth + 1);

		if (kind < 8)
			json_push(outer, inner);
		else
			json_set(outer, random_text(seed), inner);
	}
	return outer;
}

TEST(any_value_is_read_back_as_it_was_written)
{
	uint64_t seed = 1;

	for (int round = 0; round < 10000; round++) {
		scoped(json) struct json_object *value = random_value(&seed, 0);
		scoped(buf) struct buf written = { 0 };

		yaml_encode(&written, value);
		assert_reads_as(buf_span(&written), json_encode(value).data);
		release_arena(&arena);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scalars_follow_the_core_schema),
		cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
		cmocka_unit_test(what_cannot_be_kept_as_written_is_refused_with_its_line),
		cmocka_unit_test(depth_and_size_have_limits),
		cmocka_unit_test(a_flood_of_directives_is_refused),
		cmocka_unit_test(a_fault_is_blamed_on_the_line_of_its_key_or_item),
		cmocka_unit_test(what_is_written_looks_as_a_person_would_write_it),
		cmocka_unit_test(any_value_is_read_back_as_it_was_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
