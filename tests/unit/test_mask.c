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

static const struct {
	const char *text, *masked;
} personal[] = {
	{ "Ada <ada.l+x@mail.example.co.uk>.", "Ada <[masked]>." },
	{ "+josé@müller.example, mailto:A@EXAMPLE.ORG.", "+[masked], mailto:[masked]." },
	{ "call +44 (0)20 7946 0958 or +14155550123.", "call [masked] or [masked]." },
	{ "+1 (415) 555-0123;+49-30-1234567", "[masked];[masked]" },
	{ "(415) 555-0123, 415.555.0123, 1-800-555-0123", "[masked], [masked], [masked]" },
	{ "card=4111111111111111&", "card=[masked]&" },
	{ "5555 5555 5555 4444 12/30", "[masked] 12/30" },
	{ "\"a\\n3782-822463-10005\"", "\"a\\n[masked]\"" },
	{ "-378282246310005 30569309025904", "-[masked] [masked]" },
	{ "GB82 WEST 1234 5698 7654 32 GBP", "[masked] GBP" },
	{ "IBAN:DE89370400440532013000, NO9386011117947", "IBAN:[masked], [masked]" },
	{ "SSN 078-05-1120.", "SSN [masked]." },
};

static const char *const impersonal[] = {
	"git@github.com:ada/x.git ssh://deploy@host.example/x",
	"react@18.2.0 @types/node logo@2x.png getty@tty1.service memcpy@GLIBC_2.14",
	"+@pytest.fixture",
	"y = a@b.T + w@x.reshape(2)",
	"4111111111111112 1700000000000000 0.4111111111111111 x4111111111111111",
	"41111111111111110 4111111111111111.5 id_4111111111111111",
	"GB83 WEST 1234 5698 7654 32 DE8937040044053201300",
	"000-12-3456 123-00-4567 923-45-6789 a-123-45-6789 123-45-6789-0",
	"2030-01-31 09:00:00 +0100 @@ -1,20 +1,22 @@",
	"+2147483647 +192.168.100.200 +3.1415926535 +2 3 4 5 6 7 8 9 10 n+12345678901",
	"100-200-3000 192.168.100.2000 4155550123",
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

TEST(in_json_a_command_line_loses_the_word_after_a_secret_flag)
{
	scoped(json) struct json_object *line = json_text(
		"db --password QZ --user ada --token 'Q '\\''Z' '--api-key=Q Z' --secret --key 2");
	scoped(json) struct json_object *masked = mask_json(&(struct masking){ 0 }, line);

	assert_string_equal(
		json_object_get_string(masked),
		"db --password [masked] --user ada --token [masked] '--api-key=[masked]' --secret --key 2");
}

static const struct masking with_pii = { .pii = true };

TEST(personal_data_is_masked_only_on_demand)
{
	array_each(example, personal) {
		assert_string_equal(mask_text(&arena, &with_pii, example->text), example->masked);
		assert_string_equal(mask(example->text), example->text);
	}
}

TEST(code_and_logs_that_resemble_personal_data_are_left_alone)
{
	array_each(text, impersonal)
		assert_string_equal(mask_text(&arena, &with_pii, *text), *text);
}

TEST(in_json_a_card_is_masked_even_as_a_number)
{
	scoped(json) struct json_object *value = NULL;

	assert_ok(json_decode(span_of("[4111111111111111,42,\"a@example.org\"]"), &value, &err));
	scoped(json) struct json_object *masked = mask_json(&with_pii, value);

	assert_string_equal(json_encode(masked).data, "[\"[masked]\",42,\"[masked]\"]");
}

static const char *mask_in_pieces(uint64_t *seed, struct masking values, struct span text,
				  size_t most)
{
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

		assert_int_equal(
			strcmp(mask_in_pieces(&seed, literals(), text, 1U << round % 17), masked),
			0);
	}
}

static void add_fragment(uint64_t *seed, struct buf *text, const char *whole)
{
	const char *part = whole + random_below(seed, 2) * random_below(seed, strlen(whole));

	buf_add(text, part, 1 + random_below(seed, strlen(part)));
}

TEST(fragments_of_personal_data_give_the_same_result_however_they_are_divided)
{
	uint64_t seed = 5;

	for (int round = 0; round < 40; round++) {
		scoped(buf) struct buf text = { 0 };

		while (text.size < 10 * SHAPE_AHEAD)
			add_fragment(&seed, &text,
				     personal[random_below(&seed, ARRAY_SIZE(personal))].text);
		const char *whole = mask_text(&arena, &with_pii, text.data);
		assert_int_equal(
			strcmp(mask_in_pieces(&seed, with_pii, buf_span(&text), 300), whole), 0);
	}
}

TEST(fragments_of_secrets_give_the_same_result_however_they_are_divided)
{
	uint64_t seed = 2;

	for (int round = 0; round < 40; round++) {
		scoped(buf) struct buf text = { 0 };

		while (text.size < 10 * SHAPE_AHEAD) {
			const char *whole = secrets[random_below(&seed, ARRAY_SIZE(secrets))].text;

			add_fragment(&seed, &text, whole);
		}
		assert_int_equal(strcmp(mask_in_pieces(&seed, literals(), buf_span(&text), 3000),
					mask(text.data)),
				 0);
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

	assert_string_equal(
		mask_in_pieces(&seed, literals(), repeat("TOKEN=", BODY, 8 * SHAPE_AHEAD), 5000),
		"TOKEN=[masked]");
}

static int64_t time_to_mask(const char *unit)
{
	scoped(json) struct json_object *text = json_text(repeat("", unit, 1 << 19).data);
	struct masking all = { literals().literals, .pii = true };
	clock_t start = clock();

	json_object_put(mask_json(&all, text));
	return clock() - start;
}

TEST(no_repeated_opening_makes_masking_slow)
{
	static const char *const openings[] = {
		"://",	  "a://b:",   "eyJ-",  "ghp_",
		"TOKEN=", "TOKEN=\"", "-",     (ARMOUR("BEGIN")),
		"ZQ",	  "a.",	      "a@",    "a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a@",
		"4111 ",  "+1 ",      "DE89 ", "--token '",
	};
	int64_t usual = time_to_mask("plain words ");

	array_each(opening, openings)
		assert_in_range(time_to_mask(*opening), 0, 60 * usual);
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
		SCRATCH_TEST(in_json_a_command_line_loses_the_word_after_a_secret_flag),
		SCRATCH_TEST(personal_data_is_masked_only_on_demand),
		SCRATCH_TEST(code_and_logs_that_resemble_personal_data_are_left_alone),
		SCRATCH_TEST(in_json_a_card_is_masked_even_as_a_number),
		SCRATCH_TEST(
			fragments_of_personal_data_give_the_same_result_however_they_are_divided),
		SCRATCH_TEST(secrets_are_masked_wherever_the_pieces_end),
		SCRATCH_TEST(fragments_of_secrets_give_the_same_result_however_they_are_divided),
		SCRATCH_TEST(a_secret_longer_than_what_is_held_back_is_masked_to_its_end),
		SCRATCH_TEST(no_repeated_opening_makes_masking_slow),
		SCRATCH_TEST(no_part_of_a_secret_is_stored_wherever_the_cap_cuts),
		SCRATCH_TEST(the_cap_takes_only_the_lines_that_it_cuts_and_counts_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
