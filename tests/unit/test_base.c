#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "base/units.h"

static struct arena arena;
static struct error err;

TEST(a_long_path_gives_way_to_the_cause)
{
	errno = ENOSPC;
	error_set_errno(&err, "cannot write %02000d", 0);
	assert_non_null(strstr(err.text, ": No space left on device"));
}

TEST(a_path_lies_within_whole_components_only)
{
	assert_string_equal(path_below("/a/b", "/a/b/c/d"), "c/d");
	assert_string_equal(path_below("/a/b", "/a/b"), "");
	assert_string_equal(path_below("/", "/a"), "a");
	assert_null(path_below("/a/b", "/a/bc"));
	assert_string_equal(path_clean(&arena, "//a/./b/../../../c/"), "/c");
}

TEST(misleading_characters_become_visible)
{
	assert_string_equal(text_visible(&arena, "a\x1b[2J\n\xff\xc2\x9b é"),
			    "a\\x1b[2J\\n\\xff\\u009b é");
	assert_string_equal(text_visible(&arena, (char[]){ '\xe2', '\x80', '\xae', 0 }), "\\u202e");
	assert_string_equal(text_visible(&arena, "\xc0\xaf\xed\xa0\x80"),
			    "\\xc0\\xaf\\xed\\xa0\\x80");
}

TEST(any_bytes_escape_to_text_that_needs_no_more_escaping)
{
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		char bytes[12] = { 0 };

		for (size_t i = 0; i < sizeof(bytes) - 1; i++)
			bytes[i] = (char)(1 + random_below(&seed, 255));
		const char *once = text_visible(&arena, bytes);
		const char *word = text_shell_word(&arena, bytes);
		assert_true(utf8_valid(span_of(once)));
		assert_string_equal(text_visible(&arena, once), once);
		assert_string_equal(text_visible(&arena, word), word);
	}
}

TEST(a_shell_word_is_quoted_only_as_far_as_it_must_be)
{
	assert_string_equal(text_shell_word(&arena, "a/b.c"), "a/b.c");
	assert_string_equal(text_shell_word(&arena, ""), "''");
	assert_string_equal(text_shell_word(&arena, "it's $x"), "'it'\\''s $x'");
	assert_string_equal(text_shell_word(&arena, "a'\n\\"), "$'a\\'\\n\\\\'");
}

TEST(quantities_are_read_as_people_type_them)
{
	int64_t value;

	assert_true(duration_parse("1h30m", &value, &err) == 0 && value == 5400000);
	assert_true(duration_parse("1.5", &value, &err) == 0 && value == 1500);
	assert_true(duration_parse("250MS", &value, &err) == 0 && value == 250);
	assert_true(size_parse("1.5GiB", &value, &err) == 0 && value == 1610612736);
	assert_true(size_parse("64m", &value, &err) == 0 && value == 67108864);
	const char *const nonsense[] = { "", "-1", "1e3", "0x10", "inf", "1..2", "5x", "1h30" };
	array_each(text, nonsense) {
		assert_int_equal(duration_parse(*text, &value, &err), -1);
		assert_int_equal(size_parse(*text, &value, &err), -1);
		assert_int_equal(count_parse(*text, 0, 100, &value, &err), -1);
	}
	assert_string_equal(clock_format(1798912800007).text, "2027-01-02T18:00:00.007Z");
}

/* The definition, with no care for time. */
static bool slow_match(const char *const *pattern, const char *const *path)
{
	if (!*pattern)
		return !*path;
	if (strcmp(*pattern, "**") == 0)
		return slow_match(pattern + 1, path) || (*path && slow_match(pattern, path + 1));
	return *path && glob_match_any(*pattern, *path) && slow_match(pattern + 1, path + 1);
}

static bool slow_covers(const char *pattern, const char *path)
{
	return *path &&
	       (glob_match(pattern, path) || slow_covers(pattern, path_parent(&arena, path)));
}

static const char *random_path(uint64_t *seed, size_t choices, const char **parts)
{
	static const char *const words[] = { "a", "b", ".ab", "**", "*", "?", "*b", "[ab]" };
	const char *path = "";

	for (size_t i = 0, count = 1 + random_below(seed, 5); i < count; i++) {
		parts[i] = words[random_below(seed, choices)];
		path = path_join(&arena, path, parts[i]);
	}
	return path;
}

TEST(globs_agree_with_their_definition)
{
	uint64_t seed = 2;
	int matches = 0;

	for (int round = 0; round < 50000; round++) {
		const char *pattern_parts[6] = { 0 }, *path_parts[6] = { 0 };
		const char *pattern = random_path(&seed, 8, pattern_parts);
		const char *path = random_path(&seed, 3, path_parts);
		bool matched = glob_match(pattern, path);

		assert_int_equal(matched, slow_match(pattern_parts, path_parts));
		assert_true(!matched || glob_may_match_below(pattern, path_parent(&arena, path)));
		assert_true(glob_match(glob_quote(&arena, pattern), pattern));
		assert_int_equal(glob_covers(pattern, path), slow_covers(pattern, path));
		matches += matched;
	}
	assert_true(matches > 1000);
}

TEST(a_typed_glob_is_anchored_as_in_gitignore)
{
	const char *const anchored[][2] = {
		{ "*.lock", "/w\\[1]/**/*.lock" },
		{ "build/", "/w\\[1]/**/build" },
		{ "...", "/w\\[1]/**/..." },
		{ "./a", "/w\\[1]/a" },
		{ "src/*.c", "/w\\[1]/src/*.c" },
		{ ".", "/w\\[1]" },
		{ "../", "/" },
		{ "/etc", "/etc" },
		{ "~/.ssh", "/h/.ssh" },
		{ "~//a", "/h/a" },
	};

	array_each(pair, anchored)
		assert_string_equal(glob_anchor(&arena, "/w[1]", "/h", (*pair)[0]), (*pair)[1]);
	assert_true(glob_covers(anchored[1][1], "/w[1]/a/build/b"));
	assert_false(glob_covers(anchored[1][1], "/w1/a/build/b"));
	assert_true(glob_covers("/", "/a"));
}

TEST(a_name_is_quoted_only_if_it_must_be)
{
	const char *const unlike_quoted[] = { "\"a",	   "\"a\"b",	"\"a\\",
					      "\"\\000\"", "\"\\400\"", "\"\\q\"" };

	assert_string_equal(path_quote(&arena, "a b/é\\\""), "a b/é\\\"");
	assert_string_equal(path_quote(&arena, "caf\xe9\\\n"), "\"caf\\351\\\\\\012\"");
	assert_string_equal(path_quote(&arena, "\"a\""), "\"\\\"a\\\"\"");
	assert_string_equal(path_unquote(&arena, "\"a\\tb\\n\""), "a\tb\n");
	array_each(text, unlike_quoted)
		assert_ptr_equal(path_unquote(&arena, *text), *text);
}

TEST(any_name_can_be_shown_and_asked_for_again)
{
	static const char alphabet[] = "a1\"\\\n\x7f\xc3\xa9\xe2\xae\x80";
	uint64_t seed = 3;

	for (int round = 0; round < 20000; round++) {
		char name[8] = { 0 };

		for (size_t i = random_below(&seed, sizeof(name)); i--;)
			name[i] = alphabet[random_below(&seed, sizeof(alphabet) - 1)];
		const char *quoted = path_quote(&arena, name);
		assert_string_equal(text_visible(&arena, quoted), quoted);
		assert_string_equal(path_unquote(&arena, quoted), name);
	}
}

TEST(a_bad_byte_is_noticed_wherever_it_stands)
{
	char text[70];

	for (size_t at = 0; at < sizeof(text) - 1; at++) {
		memset(text, 'a', sizeof(text));
		text[at] = '\xc3';
		assert_false(utf8_valid((struct span){ text, sizeof(text) }));
		text[at + 1] = '\xa9';
		assert_true(utf8_valid((struct span){ text, sizeof(text) }));
		assert_false(utf8_valid((struct span){ text, at + 1 }));
	}
}

TEST(a_deep_locked_tree_is_removed_without_following_its_links)
{
	char top[] = "/tmp/durward-unit-XXXXXX";
	scoped(fd) int root = open(mkdtemp(top), O_RDONLY | O_CLOEXEC);
	scoped(fd) int dir = dir_ensure(root, "tree");

	assert_int_equal(file_create(root, "canary", span_of("alive"), 0600), 0);
	for (int depth = 0; depth < 3000; depth++) {
		scoped(fd) int parent = dir;

		dir = dir_ensure(parent, "deeper");
		assert_int_equal(symlinkat(top, parent, "link"), 0);
		assert_int_equal(fchmod(parent, 0), 0);
	}
	assert_int_equal(tree_remove(root, "tree"), 0);
	assert_int_equal(unlinkat(root, "canary", 0), 0);
	assert_int_equal(rmdir(top), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_path_gives_way_to_the_cause),
		cmocka_unit_test(a_path_lies_within_whole_components_only),
		cmocka_unit_test(misleading_characters_become_visible),
		cmocka_unit_test(any_bytes_escape_to_text_that_needs_no_more_escaping),
		cmocka_unit_test(a_shell_word_is_quoted_only_as_far_as_it_must_be),
		cmocka_unit_test(quantities_are_read_as_people_type_them),
		cmocka_unit_test(globs_agree_with_their_definition),
		cmocka_unit_test(a_typed_glob_is_anchored_as_in_gitignore),
		cmocka_unit_test(a_name_is_quoted_only_if_it_must_be),
		cmocka_unit_test(any_name_can_be_shown_and_asked_for_again),
		cmocka_unit_test(a_bad_byte_is_noticed_wherever_it_stands),
		cmocka_unit_test(a_deep_locked_tree_is_removed_without_following_its_links),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
