#include "unit.h"

#include <string.h>

#include "base/file.h"
#include "codec/frames.h"

static struct error err;

static void assert_refused(struct span text, const char *sentence)
{
	struct json_object *value;

	assert_int_equal(json_decode(text, &value, &err), -1);
	assert_null(value);
	if (!strstr(err.text, sentence))
		assert_string_equal(err.text, sentence);
}

static struct json_object *parsed(const char *text)
{
	struct json_object *value;

	assert_int_equal(json_decode(span_of(text), &value, &err), 0);
	return value;
}

TEST(json_comes_out_as_it_went_in)
{
	const char *text = "{\"\":[null,true,false,1.50,1E+2,1e-05,5e-324,-9223372036854775808],"
			   "\"é\":{\"a\":\"\\u0000\\\"\\\\\\n😀\"},\"b\":9223372036854775807}";
	scoped(json) struct json_object *value = parsed(text);
	scoped(json) struct json_object *escaped =
		parsed(" \"\\u00e9\\u20AC\\ud83d\\ude00\\/\"\r\n");

	assert_string_equal(json_encode(value).data, text);
	assert_string_equal(json_as_text(escaped), "é€😀/");
}

TEST(what_is_not_json_is_refused)
{
	const char *const malformed[] = {
		"",
		"NaN",
		"-Infinity",
		"TRUE",
		"nul",
		"{'a':1}",
		"{a:1}",
		"[1,]",
		"{\"a\":1,}",
		"[1 2]",
		"01",
		"+1",
		"1.",
		".5",
		"1e",
		"0x1",
		"1 1",
		"{}x",
		"/**/1",
		"\f1",
		"[01.5]",
		"\"\\ud836\\udc00\"",
		"\"\\x41\"",
		"\"\\u12\"",
		"\"a",
		"\"\xc0\xaf\"",
		"\"\xed\xa0\x80\"",
		"\"\xf4\x90\x80\x80\"",
		"\"\xc3\"",
		"\"\\ud83d\"",
		"\"\\ude00\"",
		"\"\\ud83d\\u0041\"",
	};

	array_each(text, malformed)
		assert_refused(span_of(*text), "not JSON: ");
	assert_refused(BYTES("1\0"), "byte 2");
	assert_refused(BYTES("\"\0\""), "byte 2");
}

static void assert_limit(const char *open, const char *item, int most, const char *close,
			 const char *sentence)
{
	scoped(buf) struct buf text = { 0 };

	for (int count = most; count <= most + 1; count++) {
		buf_cut(&text, 0);
		buf_puts(&text, open);
		for (int i = 0; i < count; i++) {
			buf_puts(&text, item);
			buf_puts(&text, i + 1 < count ? "," : close);
		}
		if (count == most)
			json_object_put(parsed(text.data));
	}
	assert_refused(buf_span(&text), sentence);
}

TEST(values_keys_and_depth_have_limits)
{
	char deep[2 * JSON_DEPTH_MAX + 2] = { 0 };

	assert_limit("[", "0", JSON_VALUES_MAX - 1, "]", "too many values");
	assert_limit("[", "{}", (JSON_VALUES_MAX - 1) / (JSON_OBJECT_COST + 1), "]",
		     "too many values");
	memset(deep, '[', JSON_DEPTH_MAX + 1);
	memset(deep + JSON_DEPTH_MAX + 1, ']', JSON_DEPTH_MAX);
	json_object_put(parsed(deep + 1));
	assert_refused(span_of(deep), "nested more than 32 deep");
}

TEST(a_string_with_a_nul_is_never_read_in_part)
{
	scoped(json) struct json_object *value =
		parsed("{\"text\":\"a\\u0000b\",\"argv\":[\"rm\",\"\\u0000\"],\"env\":[\"A\"]}");
	scoped(arena) struct arena arena = { 0 };

	assert_int_equal(json_get_span(value, "text").size, 3);
	assert_null(json_get_text(value, "text"));
	assert_int_equal(json_get_texts(&arena, value, "argv").count, 0);
	assert_int_equal(json_get_texts(&arena, value, "env").count, 1);
	assert_true(json_holds_nul(value));
	assert_int_equal(json_refuse_nul(value, "text", &err), -1);
	assert_string_equal(err.text, "argv must not hold a NUL character");
	assert_int_equal(json_refuse_nul(value, "text argv", &err), 0);
}

TEST(a_long_string_is_written_as_json_c_would_write_it)
{
	static char text[5000];
	uint64_t seed = 1;

	for (size_t round = 0; round < 300; round++) {
		size_t size = random_below(&seed, sizeof(text));

		for (size_t i = 0; i < size; i++)
			text[i] = (char)(random_below(&seed, 1 + round % 30)
						 ? 'a'
						 : random_below(&seed, round % 7 ? 128 : 8));
		scoped(json) struct json_object *quick = json_span((struct span){ text, size });
		scoped(json) struct json_object *plain =
			json_object_new_string_len(text, (int)size);
		scoped(json) struct json_object *back = parsed(json_encode(quick).data);

		assert_string_equal(json_encode(quick).data, json_encode(plain).data);
		assert_true(json_equal(back, plain));
	}
}

static void note_frames(struct frames *frames, struct buf *seen)
{
	for (int found = 1; found;) {
		scoped(frame) struct frame frame = { 0 };

		found = frames_next(frames, &frame, &err);
		if (found > 0)
			buf_printf(seen, "%d<%.*s> ", (int)json_get_int(frame.head, "id"),
				   (int)frame.body.size, frame.body.data);
		else if (found < 0)
			buf_printf(seen, "%d!%s ", (int)json_get_int(frame.head, "id"),
				   err.kind == ERR_LIMIT ? "large" : "bad");
	}
}

/* In pieces of every size, the stream gives these ids, bodies and faults. */
static void assert_frames(const char *stream, size_t body_max, const char *expected)
{
	for (size_t piece = 1; piece <= strlen(stream); piece++) {
		scoped(frames) struct frames frames = { .line_max = 30, .body_max = body_max };
		scoped(buf) struct buf seen = { 0 };
		const char *at = stream;
		int ends[2];

		assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
		for (ssize_t got = 1; got; at += got) {
			if (*at)
				write_all(ends[1], (struct span){ at, strnlen(at, piece) });
			else
				close(ends[1]);
			got = frames_fill(&frames, ends[0]);
			note_frames(&frames, &seen);
		}
		close(ends[0]);
		assert_string_equal(buf_span(&seen).data, expected);
	}
}

TEST(frames_are_the_same_however_the_stream_is_divided)
{
	assert_frames("{\"id\":1}\r\n\n \r\n{\"id\":2,\"bodyBytes\":3}\n{}\n{\"id\":3}", 3,
		      "1<> 2<{}\n> 3<> ");
	assert_frames("{\"id\":1,\"bodyBytes\":9}\n{\"id\":2}\n", 0, "1<> 2<> ");
	assert_frames("{\"id\":1,\"bodyBytes\":3}\nab", 3, "");
}

TEST(a_stream_goes_on_after_a_bad_frame)
{
	assert_frames("{\"id\":\n{\"id\":2}\n{", 3, "0!bad 2<> 0!bad ");
	assert_frames(
		"{\"id\":1,\"a\":\"456789012345678\"}\n{\"id\":2,\"a\":\"4567890123456789\"}\n{\"id\":3}",
		3, "1<> 0!large 3<> ");
	assert_frames("{\"id\":1,\"bodyBytes\":9}\n{\"id\":7}\n{\"id\":2}\n", 8, "1!large 2<> ");
	assert_frames("{\"id\":1,\"bodyBytes\":-1}\n{\"id\":2,\"bodyBytes\":\"1\"}\n{\"id\":3}", 3,
		      "1!bad 2!bad 3<> ");
}

TEST(a_head_cannot_claim_a_body_that_is_not_sent)
{
	scoped(json) struct json_object *head = parsed("{\"bodyBytes\":9}");
	scoped(buf) struct buf out = { 0 };

	frame_encode(&out, head, 2);
	frame_encode(&out, head, 0);
	assert_string_equal(out.data, "{\"bodyBytes\":2}\n{}\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(json_comes_out_as_it_went_in),
		cmocka_unit_test(what_is_not_json_is_refused),
		cmocka_unit_test(values_keys_and_depth_have_limits),
		cmocka_unit_test(a_string_with_a_nul_is_never_read_in_part),
		cmocka_unit_test(a_long_string_is_written_as_json_c_would_write_it),
		cmocka_unit_test(frames_are_the_same_however_the_stream_is_divided),
		cmocka_unit_test(a_stream_goes_on_after_a_bad_frame),
		cmocka_unit_test(a_head_cannot_claim_a_body_that_is_not_sent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
