#include <string.h>
#include <sys/param.h>

#include "base/scoped.h"
#include "shell/files/diff.h"
#include "shell/files/replace.h"
#include "shell/lines.h"
#include "unit.h"

enum {
	ROUNDS = 5000,
	LINES_MOST = 40,
};

/* Lines of one letter each. */
static struct span random_lines(uint64_t *seed, struct buf *room)
{
	for (size_t count = random_below(seed, LINES_MOST); count; count--)
		buf_printf(room, "%c\n", "abc"[random_below(seed, 3)]);
	return buf_span(room);
}

static size_t fewest_edits(struct span old, struct span new)
{
	size_t common[LINES_MOST + 1][LINES_MOST + 1] = { 0 };

	for (size_t i = 0; i < old.size / 2; i++)
		for (size_t j = 0; j < new.size / 2; j++)
			common[i + 1][j + 1] = old.data[2 * i] == new.data[2 * j]
						       ? common[i][j] + 1
						       : MAX(common[i][j + 1], common[i + 1][j]);
	return (old.size + new.size) / 2 - 2 * common[old.size / 2][new.size / 2];
}

static size_t edits_in_diff(struct span old, struct span new)
{
	scoped(buf) struct buf diff = { 0 };
	size_t count = 0;

	assert_true(diff_write(&diff, "f", &old, new));
	for (const char *at = strstr(buf_span(&diff).data, "@@"); at; at = strchr(at, '\n')) {
		at++;
		count += *at == '+' || *at == '-';
	}
	return count;
}

TEST(a_small_diff_is_as_short_as_can_be)
{
	uint64_t seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		scoped(buf) struct buf first = { 0 }, second = { 0 };
		struct span old = random_lines(&seed, &first), new = random_lines(&seed, &second);

		assert_int_equal(edits_in_diff(old, new), fewest_edits(old, new));
	}
}

TEST(thousands_of_scattered_changes_are_shown_one_by_one)
{
	scoped(buf) struct buf old = { 0 }, new = { 0 };

	for (int line = 0; line < 30000; line++) {
		buf_printf(&old, "%d\n", line);
		buf_printf(&new, "%d%s\n", line, line % 10 ? "" : " changed");
	}
	assert_int_equal(edits_in_diff(buf_span(&old), buf_span(&new)), 2 * 3000);
}

TEST(a_hunk_has_three_lines_of_context)
{
	scoped(buf) struct buf diff = { 0 };
	struct span old = span_of("1\n2\n3\n4\n5\n6\n7\n8\n9\n");

	assert_true(diff_write(&diff, "f", &old, span_of("1\n2\n3\n4\nfive\n6\n7\n8\n9\n")));
	assert_string_equal(diff.data, "--- a/f\n+++ b/f\n@@ -2,7 +2,7 @@\n"
				       " 2\n 3\n 4\n-5\n+five\n 6\n 7\n 8\n");
}

static struct span random_text(uint64_t *seed, size_t most, struct buf *room)
{
	for (size_t count = random_below(seed, most); count; count--)
		buf_putc(room, "ab\n"[random_below(seed, 3)]);
	return buf_span(room);
}

static struct span with_crlf(struct span text, struct buf *room)
{
	for (size_t at = 0; at < text.size; at++)
		buf_printf(room, "%s%c", text.data[at] == '\n' ? "\r" : "", text.data[at]);
	return buf_span(room);
}

TEST(a_crlf_file_is_edited_like_its_twin)
{
	uint64_t seed = 2;
	int edited = 0;

	for (int round = 0; round < ROUNDS; round++) {
		scoped(buf) struct buf text = { 0 }, old = { 0 }, new = { 0 }, twin = { 0 };
		scoped(buf) struct buf result = { 0 }, twins_result = { 0 }, wanted = { 0 };
		struct replacement plain = { random_text(&seed, 5, &old),
					     random_text(&seed, 5, &new), round % 2 };
		struct replacement crlf = plain;
		struct error err;

		buf_putc(&text, '\n');
		int status = replace(random_text(&seed, 20, &text), &plain, &result, &err);
		assert_int_equal(
			replace(with_crlf(buf_span(&text), &twin), &crlf, &twins_result, &err),
			status);
		assert_string_equal(buf_span(&twins_result).data,
				    with_crlf(buf_span(&result), &wanted).data);
		assert_int_equal(crlf.line, plain.line);
		edited += status == 0;
	}
	assert_true(edited > ROUNDS / 5);
}

TEST(lines_are_counted_at_every_length)
{
	char text[1000];

	memset(text, '\n', sizeof(text));
	for (size_t size = 0; size <= sizeof(text); size++)
		assert_int_equal(lines_count((struct span){ text, size }), size);
	assert_int_equal(lines_count(span_of("a\nb")), 2);
	assert_int_equal(lines_size(span_of("a\nb"), 1), 2);
	assert_int_equal(lines_size(span_of("a\nb"), 9), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_small_diff_is_as_short_as_can_be),
		cmocka_unit_test(thousands_of_scattered_changes_are_shown_one_by_one),
		cmocka_unit_test(a_hunk_has_three_lines_of_context),
		cmocka_unit_test(a_crlf_file_is_edited_like_its_twin),
		cmocka_unit_test(lines_are_counted_at_every_length),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
