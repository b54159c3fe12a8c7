#include "real_git.h"

#include <sched.h>

#include "base/glob.h"
#include "shell/search/crew.h"
#include "shell/search/ignore.h"
#include "shell/search/matcher.h"

static const char *random_text(uint64_t *seed, const char *const *pieces, size_t count, size_t most)
{
	const char *text = "";

	for (size_t left = 1 + random_below(seed, most); left; left--)
		text = arena_printf(&arena, "%s%s", text, pieces[random_below(seed, count)]);
	return text;
}

#define random_from(seed, pieces, most) random_text(seed, pieces, ARRAY_SIZE(pieces), most)

/* Whether the path of a file, or a directory above it, is ignored. */
static bool is_ignored(const struct ignore *rules, const char *path, bool is_dir)
{
	struct leaf leaf = leaf_of(path_name(path), is_dir);

	return (strchr(path, '/') && is_ignored(rules, path_parent(&arena, path), true)) ||
	       ignore_judge(rules, path, &leaf) == RULING_IGNORE;
}

/* In "a**" and before an escaped slash, git 2.39 does not read two stars as its manual does. */
static bool has_odd_stars(const char *rule)
{
	const char *stars = strstr(rule, "**");

	return (stars && stars > rule && stars[-1] != '/') || strstr(rule, "**\\/");
}

static const char *random_rules(uint64_t *seed)
{
	static const char *const pieces[] = {
		"a",   "a",    "b",   "b",	     "c",    "/",	 "/",	  "*",	   "*",
		"?",   "/**",  "**/", "/***/",	     "[ab]", "[!a]",	 "[^/]",  "[a-c]", "[",
		"]",   "[]a]", "\\",  "\\ ",	     " ",    "!",	 "#",	  "\\!",   "\\#",
		"\\*", ".",    "\\/", "[[:alpha:]]", "[b/]", "\xc3\xa9", "{a,b}", "A",
	};
	static const char *const starts[] = { "", "", "", "!" }, *const ends[] = { "\n", "\r\n" };
	const char *rules = random_below(seed, 8) ? "" : "\xef\xbb\xbf";

	for (size_t left = 1 + random_below(seed, 5); left; left--) {
		const char *rule = random_from(seed, pieces, 4);

		if (!has_odd_stars(rule))
			rules = arena_printf(&arena, "%s%s%s%s", rules, random_of(seed, starts),
					     rule, random_of(seed, ends));
	}
	return rules;
}

TEST(random_rules_ignore_what_git_ignores)
{
	static const char *const dirs[] = { "", "a/", "b/", "a/b/", "a/a/", "b/c/a/" };
	static const char *const names[] = { "ab", "ba", "ca",	  "aa",	      "a.b",  "A",
					     "a ", " ",	 "!a",	  "#",	      "*",    "[",
					     "]",  "\\", "{a,b}", "\xc3\xa9", "cc/a", "cc/b" };
	struct strings rule_files = { 0 }, by_git = { 0 };
	scoped(buf) struct buf asked = { 0 };
	uint64_t seed = 1;
	size_t count = 0;

	assert_true(shell("git init -q", NULL));
	for (size_t round = 0; round < 400; round++) {
		const char *dir = arena_printf(&arena, "%zu", round);

		assert_int_equal(mkdir(dir, 0700), 0);
		list_add(&arena, &rule_files, random_rules(&seed));
		save(path_join(&arena, dir, ".gitignore"), span_of(rule_files.items[round]));
		for (size_t i = 0; i < ARRAY_SIZE(dirs) * ARRAY_SIZE(names); i++)
			buf_printf(&asked, "%s/%s%s%c", dir, dirs[i % ARRAY_SIZE(dirs)],
				   names[i / ARRAY_SIZE(dirs)], 0);
	}
	save("asked", buf_span(&asked));
	assert_true(shell("git check-ignore --no-index -z --stdin <asked", &by_git));
	strings_sort(&by_git);
	for (const char *path = asked.data; *path; path += strlen(path) + 1) {
		const char *text = rule_files.items[strtoul(path, NULL, 10)];
		scoped(ignore) struct ignore *rules = NULL;

		assert_true(ignore_add(&rules, span_of(text), 0));
		bool ours = is_ignored(rules, strchr(path, '/') + 1, false);

		if (ours != strings_search(&by_git, path))
			assert_string_equal(arena_printf(&arena, "%s by\n%s", path, text), "");
		count += ours;
	}
	assert_in_range(count, 2000, 30000);
}

TEST(rules_past_the_limits_are_refused_and_those_above_stay)
{
	scoped(ignore) struct ignore *rules = NULL;
	scoped(buf) struct buf many = { 0 };

	for (size_t i = 1; i < IGNORE_RULES_MAX; i++)
		buf_printf(&many, "n%zu\n", i);
	assert_true(ignore_add(&rules, buf_span(&many), 0));
	assert_false(ignore_add(&rules, span_of("a\nb\n"), 0));
	assert_false(is_ignored(rules, "a", false));
	assert_true(ignore_add(&rules, span_of("# one more\na\n"), 0));
	assert_true(is_ignored(rules, "a", false) && is_ignored(rules, "n77", false));
}

TEST(an_exclusion_leaves_out_exactly_what_its_glob_covers)
{
	static const char *const pieces[] = { "a",    "b",    "A", "/", "/",  "*",   "?", "/**",
					      "[ab]", "[!a]", "[", "]", "\\", "\\a", ".", "\xff" };
	static const char *const names[] = { "/a", "/b", "/ab", "/A", "/[", "/]", "/a.b", "/\xff" };
	uint64_t seed = 2;
	size_t covered = 0;

	for (size_t round = 0; round < 50000; round++) {
		const char *glob = arena_printf(&arena, "/%s", random_from(&seed, pieces, 4));
		const char *path = random_from(&seed, names, 3);
		struct wildcard wildcard = wildcard_covering(&arena, glob);
		bool is_left_out = glob_covers(wildcard.glob, "/");

		for (const char *at = path; at[1]; at = path_parent(&arena, at)) {
			struct leaf leaf = leaf_of(path_name(at), false);

			is_left_out |= wildcard_matches(&wildcard, at, &leaf);
		}
		assert_int_equal(is_left_out, glob_covers(glob, path));
		covered += is_left_out;
	}
	assert_true(covered > 2000);
}

static const char *joined(const struct strings *list)
{
	const char *text = "";

	list_each(item, list)
		text = arena_printf(&arena, "%s%s%s", text, *text ? " " : "", *item);
	return text;
}

TEST(braces_give_choices_as_in_a_shell)
{
	static const char *const cases[][2] = {
		{ "*.{c,h}", "*.c *.h" },
		{ "{a,b{1,2}}{x,}", "ax a b1x b1 b2x b2" },
		{ "{a}{b,c}", "{a}b {a}c" },
		{ "{a,b", "{a,b" },
		{ "\\{a,b}", "\\{a,b}" },
		{ "{[,}],x\\,y}", "[,}] x\\,y" },
		{ "{{name}}.{c,h}", "{{name}}.c {{name}}.h" },
	};

	array_each(each, cases) {
		struct wildcards choices = { 0 };
		struct strings globs = { 0 };

		assert_int_equal(wildcards_parse(&arena, (*each)[0], &choices, &err), 0);
		list_each(choice, &choices)
			list_add(&arena, &globs, choice->glob);
		assert_string_equal(joined(&globs), (*each)[1]);
	}
}

TEST(common_expressions_have_needles)
{
	static const char *const cases[][2] = {
		{ "\\w+_lock\\(", "_lock(" },
		{ "TODO|FIXME", "FIXME TODO" },
		{ "^\\s*(def|class) \\w+", "class def" },
		{ "(?i)colou?r[^;]*$", "colo" },
		{ "(?<!un)signed", "signed" },
		{ "foo|\\d+", "" },
		{ "(?x) a b c", "" },
	};

	array_each(each, cases) {
		struct strings needles = needles_of(&arena, (*each)[0], &(bool){ false });

		assert_string_equal(joined(&needles), (*each)[1]);
	}
}

static bool never(const void *context __attribute__((unused)))
{
	return false;
}

static const char *matching_lines(const struct pattern *pattern, const char *text)
{
	scoped(matcher) struct matcher matcher = { pattern, never };
	struct haystack haystack = { span_of(text) };
	scoped(buf) struct buf lines = { 0 };
	struct hit hit;

	for (size_t from = 0; matcher_next(&matcher, &haystack, from, &hit) == MATCH_FOUND;
	     from = hit.line + strcspn(text + hit.line, "\n") + 1)
		buf_printf(&lines, "%zu ", hit.line);
	return buf_keep(&arena, &lines);
}

TEST(shortcuts_never_change_the_matches_of_a_random_expression)
{
	static const char *const pieces[] = {
		"ab",  "ab",   "ba",	  "bb",	       "a",   "b",     "A",   "\xc3\xa9",
		"\\.", ".",    "|",	  "(",	       "(",   ")",     ")",   "(?:",
		"(?!", "(?<=", "(?i)",	  "(?x)",      "?",   "*",     "+",   "{0}",
		"{2}", "{,1}", "{",	  "}",	       "[",   "]",     "[^",  "[[:alpha:]",
		"\\]", "\\b",  "\\w",	  "\\Q",       "\\E", "\\x61", "\\1", "^",
		"$",   " ",    "(ab|bb)", "(*ACCEPT)", "(?#", "\\c",   "[:",  ":]",
	};
	static const char *const words[] = { "a",	 "b",	     "ab", "ba",  "A", "B",
					     "\xc3\xa9", "\xc3\x89", ".",  "]",	  "{", " ",
					     "\xff",	 "\n",	     "\n", "\r\n" };
	uint64_t seed = 3;
	const char *text = "";
	size_t with_needles = 0;

	while (strlen(text) < 2000)
		text = arena_printf(&arena, "%s%s", text, random_from(&seed, words, 20));
	for (size_t round = 0; round < 20000; round++) {
		const char *regex = random_from(&seed, pieces, 7);
		scoped(pattern) struct pattern pattern = { 0 };

		if (pattern_compile(regex, true, round % 3 == 0, &pattern, &err) < 0 ||
		    !pattern.needle_count)
			continue;
		if (strcmp(matching_lines(&pattern, text),
			   matching_lines(&(struct pattern){ pattern.code }, text)) != 0)
			assert_string_equal(regex, "");
		with_needles++;
	}
	assert_true(with_needles > 1000);
}

/* Stands for the numbers from first up to end. It gives the first, and splits the rest. */
struct range {
	struct task task;
	size_t first, end;
};

struct counting {
	size_t next, enough;
	bool has_worked[CREW_MAX];
};

static struct task *range_new(size_t first, size_t end)
{
	struct range *range = must_have(malloc(sizeof(*range)));

	*range = (struct range){ .first = first, .end = end };
	return &range->task;
}

static void split_range(void *context, const struct hand *hand, struct task *task,
			struct tasks *more)
{
	const struct range *range = (struct range *)task;
	uint64_t seed = range->first;

	((struct counting *)context)->has_worked[hand->number] = true;
	crew_expect(hand, 1);
	for (size_t at = range->first + 1, size; at < range->end; at += size) {
		size = 1 + random_below(&seed, range->end - at);
		struct task *part = range_new(at, at + size);

		TAILQ_INSERT_TAIL(more, part, link);
	}
	if (range->first % 5000 == 0)
		usleep(2000);
	task->weight = range->first % 2 ? 0 : 100000;
}

static bool count_range(void *context, const struct task *task)
{
	struct counting *counting = context;

	counting->next += ((const struct range *)task)->first == counting->next ? 2 : 1;
	return counting->next < counting->enough;
}

static void free_range(struct task *task)
{
	free(task);
}

static struct counting count_up(size_t end, size_t enough)
{
	struct counting counting = { .enough = enough };

	crew_run(&(struct crew_job){ &counting, split_range, count_range, free_range },
		 range_new(0, end));
	return counting;
}

TEST(results_are_collected_in_order_until_there_are_enough)
{
	assert_int_equal(count_up(100000, SIZE_MAX).next, 100000);
	assert_int_equal(count_up(100000, 30000).next, 30000);
}

TEST(threads_are_started_only_for_much_work)
{
	cpu_set_t allowed;

	assert_int_equal(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	assert_false(count_up(100, SIZE_MAX).has_worked[1]);
	assert_int_equal(count_up(100000, SIZE_MAX).has_worked[1], CPU_COUNT(&allowed) > 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GIT_TEST(random_rules_ignore_what_git_ignores),
		GIT_TEST(rules_past_the_limits_are_refused_and_those_above_stay),
		GIT_TEST(an_exclusion_leaves_out_exactly_what_its_glob_covers),
		GIT_TEST(braces_give_choices_as_in_a_shell),
		GIT_TEST(common_expressions_have_needles),
		GIT_TEST(shortcuts_never_change_the_matches_of_a_random_expression),
		cmocka_unit_test(results_are_collected_in_order_until_there_are_enough),
		cmocka_unit_test(threads_are_started_only_for_much_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
