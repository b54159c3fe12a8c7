#include "scratch.h"

#include <sys/param.h>

#include <time.h>

#include "control/evidence.h"
#include "control/shapes.h"

/* Every secret here is made of Q, Z and 7, and nothing else has a Q or a Z. */
#define BODY "QZ7QZ7QZ7QZ7QZ7QZ7QZ7QZ7QZ7QZ7QZ7QZ7QZ7QZ7"
#define ARMOUR(end) "-----" end " RSA PRIVATE KEY-----"

static const struct {
	const char *text, *masked;
} secrets[] = {
	{ "use ghp_" BODY ".", "use [masked]." },
	{ "(AKIA" BODY ")", "([masked])" },
	{ "sk-ant-api03-" BODY, "[masked]" },
	{ "\033[1;31mxoxb-" BODY "\033[0m", "\033[1;31m[masked]\033[0m" },
	{ "a\\nglpat-" BODY, "a\\n[masked]" },
	{ "eyJ" BODY "." BODY "." BODY, "[masked]" },
	{ "https://ada:QZ@Z@example.com/a@b", "https://ada:[masked]@example.com/a@b" },
	{ "DB_PASSWORD=QZ next", "DB_PASSWORD=[masked] next" },
	{ "export API_KEY='Q Z'", "export API_KEY='[masked]'" },
	{ "{\"clientSecret\": \"Q\\\"Z\", \"a\": 1}",
	  "{\"clientSecret\": \"[masked]\", \"a\": 1}" },
	{ "token: " BODY, "token: [masked]" },
	{ "login --token " BODY " now", "login --token [masked] now" },
	{ "Authorization: Basic QZ==", "Authorization: Basic [masked]" },
	{ ARMOUR("BEGIN") "\n" BODY "\r\n" BODY "\n" ARMOUR("END") " ok", "[masked] ok" },
	{ "it is ZZQQ, then QQZZQ", "it is [masked], then [masked]" },
	{ "ZQZQZQZQ", "[masked]" },
};

static const char *const harmless[] = {
	"commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
	"id 123e4567-e89b-12d3-a456-426614174000",
	"sort --key=2 && PWD=/home/ada",
	"task-force-0123456789012345678901234",
	"risk-0123456789012345678901234",
	"TOKEN=$GITHUB_TOKEN password=true",
	"if (token == NULL) token = next(lexer);",
	"error: unexpected token: ')'",
	"https://ada@example.com:8080/a:b@c",
	"max_tokens=4096 TOKEN_FILE=/run/token PUBLIC_KEY=abc",
	"a key starts with " ARMOUR("BEGIN") ", always",
};

static struct masking literals(void)
{
	struct strings given = strings_split(&arena, "ZZQQ\nQQZZQ\nok,ZQZQZQ", ',');

	return (struct masking){ mask_literals(&arena, &given) };
}

static const char *mask(const char *text)
{
	struct masking values = literals();

	return mask_text(&arena, &values, text);
}

TEST(each_shape_of_secret_is_masked_and_its_surroundings_stay)
{
	array_each(secret, secrets)
		assert_string_equal(mask(secret->text), secret->masked);
	assert_string_equal(mask(ARMOUR("BEGIN") "\n" BODY "\nQZ... cut"), "[masked]... cut");
}

TEST(everyday_text_is_left_alone)
{
	array_each(text, harmless)
		assert_string_equal(mask(*text), *text);
}

TEST(in_json_a_name_gives_its_value_away)
{
	scoped(json) struct json_object *value = NULL;

	assert_ok(json_decode(span_of("{\"env\":{\"API_KEY\":\"Q Z\",\"LANG\":\"C\",\"ZZQQ\":1},"
				      "\"argv\":[\"--password\",\"Q\",\"--token=Q Z\",\"-v\"]}"),
			      &value, &err));
	struct masking values = literals();
	scoped(json) struct json_object *masked = mask_json(&values, value);

	assert_string_equal(json_encode(masked).data,
			    "{\"env\":{\"API_KEY\":\"[masked]\",\"LANG\":\"C\",\"[masked]\":1},"
			    "\"argv\":[\"--password\",\"[masked]\",\"--token=[masked]\",\"-v\"]}");
}

static const char *mask_in_pieces(uint64_t *seed, struct span text, size_t most)
{
	struct masking values = literals();
	scoped(masker) struct masker masker = { &values };
	scoped(buf) struct buf out = { 0 };

	for (size_t at = 0, size; at < text.size; at += size) {
		size = 1 + random_below(seed, MIN(text.size - at, most));
		masker_add(&masker, (struct span){ text.data + at, size }, &out);
	}
	masker_finish(&masker, &out);
	return buf_keep(&arena, &out);
}

/* Lines from the two tables, and in *masked what should become of them. */
static struct span random_lines(uint64_t *seed, size_t size, const char **masked)
{
	scoped(buf) struct buf text = { 0 }, expected = { 0 };

	while (text.size < size) {
		size_t secret = random_below(seed, ARRAY_SIZE(secrets));
		const char *filler = harmless[random_below(seed, ARRAY_SIZE(harmless))];

		buf_printf(&text, "%s\n%s\n", secrets[secret].text, filler);
		buf_printf(&expected, "%s\n%s\n", secrets[secret].masked, filler);
	}
	*masked = buf_keep(&arena, &expected);
	return span_of(buf_keep(&arena, &text));
}

TEST(secrets_are_masked_wherever_the_pieces_end)
{
	uint64_t seed = 1;

	for (int round = 0; round < 40; round++) {
		const char *masked;
		struct span text = random_lines(&seed, 10 * SHAPE_AHEAD, &masked);

		assert_int_equal(strcmp(mask_in_pieces(&seed, text, 1U << round % 17), masked), 0);
	}
}

TEST(fragments_of_secrets_give_the_same_result_however_they_are_divided)
{
	uint64_t seed = 2;

	for (int round = 0; round < 40; round++) {
		scoped(buf) struct buf text = { 0 };

		while (text.size < 10 * SHAPE_AHEAD) {
			const char *whole = secrets[random_below(&seed, ARRAY_SIZE(secrets))].text;
			const char *part =
				whole + random_below(&seed, 2) * random_below(&seed, strlen(whole));

			buf_add(&text, part, 1 + random_below(&seed, strlen(part)));
		}
		assert_int_equal(
			strcmp(mask_in_pieces(&seed, buf_span(&text), 3000), mask(text.data)), 0);
	}
}

static struct span repeat(const char *start, const char *unit, size_t size)
{
	scoped(buf) struct buf text = { 0 };

	for (buf_puts(&text, start); text.size < size;)
		buf_puts(&text, unit);
	return span_of(buf_keep(&arena, &text));
}

TEST(a_secret_longer_than_what_is_held_back_is_masked_to_its_end)
{
	uint64_t seed = 3;

	assert_string_equal(mask_in_pieces(&seed, repeat("TOKEN=", BODY, 8 * SHAPE_AHEAD), 5000),
			    "TOKEN=[masked]");
}

static int64_t time_to_mask(const char *unit)
{
	struct span text = repeat("", unit, 1 << 19);
	clock_t start = clock();

	mask(text.data);
	return clock() - start;
}

TEST(no_repeated_opening_makes_masking_slow)
{
	static const char *const openings[] = {
		"://", "a://b:", "eyJ-", "ghp_", "TOKEN=", "TOKEN=\"", "-", (ARMOUR("BEGIN")), "ZQ",
	};
	int64_t usual = time_to_mask("plain words ");

	array_each(opening, openings)
		assert_in_range(time_to_mask(*opening), 0, 20 * usual);
}

/* What is stored of a stream whose bytes between two offsets were dropped. */
static const char *store_with_gap(struct span text, size_t from, size_t to)
{
	struct output output = { "stdout",
				 { text.data, from },
				 { text.data + to, text.size - to },
				 (int64_t)(to - from) };
	struct masking values = literals();
	scoped(evidence) struct evidence evidence = evidence_start(NULL, "run_a", &values);

	assert_ok(evidence_from_output(&evidence, &output, &err));
	assert_int_equal(json_get_int(evidence.metadata, "originalBytes"), text.size);
	return buf_keep(&arena, &evidence.blob.small);
}

TEST(no_part_of_a_secret_is_stored_wherever_the_cap_cuts)
{
	uint64_t seed = 4;

	for (int round = 0; round < 3000; round++) {
		const char *masked;
		struct span text = random_lines(&seed, 600, &masked);
		size_t from = random_below(&seed, text.size);
		size_t to = from + random_below(&seed, text.size - from);
		const char *stored = store_with_gap(text, from, to);

		assert_string_equal(strpbrk(stored, "QZ") ? stored : "", "");
		assert_string_equal(store_with_gap(text, from, from), masked);
	}
}

TEST(the_cap_takes_only_the_lines_that_it_cuts_and_counts_them)
{
	assert_string_equal(store_with_gap(span_of("one\ntwo\nthree\nfour\n"), 5, 10),
			    "one\n[durward: 10 bytes omitted]\nfour\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(each_shape_of_secret_is_masked_and_its_surroundings_stay),
		SCRATCH_TEST(everyday_text_is_left_alone),
		SCRATCH_TEST(in_json_a_name_gives_its_value_away),
		SCRATCH_TEST(secrets_are_masked_wherever_the_pieces_end),
		SCRATCH_TEST(fragments_of_secrets_give_the_same_result_however_they_are_divided),
		SCRATCH_TEST(a_secret_longer_than_what_is_held_back_is_masked_to_its_end),
		SCRATCH_TEST(no_repeated_opening_makes_masking_slow),
		SCRATCH_TEST(no_part_of_a_secret_is_stored_wherever_the_cap_cuts),
		SCRATCH_TEST(the_cap_takes_only_the_lines_that_it_cuts_and_counts_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
