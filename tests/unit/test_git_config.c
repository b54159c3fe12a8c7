#include "real_git.h"

#include "base/text.h"
#include "git/config.h"

static const char *const headers[] = {
	"[a]",	       "[A]",	      "[b-1]",	     "[a.Sub]",	     "[a \"Sub\"]",
	"[a \"sub\"]", "[a \"\"]",    "[a \"x.y\"]", "[a.b\t\"c\"]", "[a \"\\\"]\\\\ \\t#\"]",
	"[ \"x\"]",    "[a \"é\r\"]",
};
static const char *const names[] = { "k", "K", "url", "x-1" };
static const char *const pieces[] = {
	"v",   "V w", " ",    "\t",   "\r",   "\"\"",	"\" q \"", "\"#;\"", "\\n",  "\\t",
	"\\b", "=",   "\\\\", "\\\"", "\\\n", "\\\r\n", "[a]",	   "é\xff",  "\v\f",
};
static const char *const gaps[] = { "", "", " ", "\t", " \t " };
static const char *const endings[] = { "\n", "\n", "\r\n", "\n\n", " # c \\\n", ";\"\r\n" };

static void add_line(uint64_t *seed, struct buf *text, bool is_first)
{
	bool has_header = random_below(seed, 8) < (is_first ? 7 : 2);

	buf_puts(text, random_of(seed, gaps));
	if (has_header)
		buf_puts(text, random_of(seed, headers));
	if (random_below(seed, 8) < (has_header ? 2 : 7)) {
		buf_puts(text, random_of(seed, names));
		buf_puts(text, random_of(seed, gaps));
		if (random_below(seed, 8) == 0) {
			buf_puts(text, "\r\n");
			return;
		}
		buf_putc(text, '=');
		for (size_t left = random_below(seed, 5); left; left--)
			buf_puts(text, random_of(seed, pieces));
	}
	buf_puts(text, random_of(seed, endings));
}

static const char *generated(uint64_t *seed)
{
	scoped(buf) struct buf text = { 0 };

	buf_puts(&text, random_below(seed, 8) ? "" : "\ufeff");
	for (size_t i = 0, count = 1 + random_below(seed, 8); i < count; i++)
		add_line(seed, &text, i == 0);
	if (random_below(seed, 3) == 0)
		buf_cut(&text, text.size - 1);
	return buf_keep(&arena, &text);
}

/* Adds, drops or changes a byte, or cuts the text short. */
static const char *mutated(uint64_t *seed, const char *text)
{
	static const char bytes[] = "[]\"\\=#;. \t\r\n\va1-_\xef";
	size_t at = random_below(seed, strlen(text) + 1);
	const char *added = bytes + random_below(seed, sizeof(bytes));
	const char *rest = text + at + (text[at] && random_below(seed, 2));

	return arena_printf(&arena, "%.*s%.1s%s", (int)at, text, added,
			    random_below(seed, 8) ? rest : "");
}

/* Older versions of git turn a blank inside a value into a space, unless it is quoted. */
static void describe(struct buf *out, const char *key, const char *value)
{
	buf_printf(out, "%s=", key);
	for (; *value; value++)
		buf_add(out, strchr("\t\r", *value) ? " " : value, 1);
	buf_putc(out, '|');
}

static const char *as_git_reads(struct span text)
{
	scoped(buf) struct buf out = { 0 };
	struct strings records = { 0 };

	save("config", text);
	if (!shell("exec git config --list -z --file config 2>/dev/null", &records))
		return "refused";
	list_each(record, &records) {
		const char *key = arena_copy(&arena, *record, strcspn(*record, "\n"));
		const char *value = strchr(*record, '\n');

		/* Git lists a name that has no section, but never looks one up. */
		if (strchr(key, '.'))
			describe(&out, key, value ? value + 1 : "true");
	}
	return buf_keep(&arena, &out);
}

static const char *as_parsed(struct span text)
{
	scoped(buf) struct buf out = { 0 };
	struct git_config config;

	if (git_config_parse(&arena, text, &config, &err) < 0)
		return "refused";
	list_each(setting, &config)
		describe(&out, setting->key, setting->value);
	return buf_keep(&arena, &out);
}

static void assert_reading(const char *text, const char *found, const char *expected)
{
	if (strcmp(found, expected) != 0)
		print_error("reading %s\n", text_visible(&arena, text));
	assert_string_equal(text_visible(&arena, found), text_visible(&arena, expected));
}

static struct git_config random_config(uint64_t *seed)
{
	struct git_config config;

	while (git_config_parse(&arena, span_of(mutated(seed, generated(seed))), &config, &err) < 0)
		continue;
	return config;
}

TEST(a_file_is_read_or_refused_as_git_would)
{
	uint64_t seed = 1;
	int refusals = 0;

	for (int round = 0; round < 600; round++) {
		const char *text = generated(&seed);

		for (int left = round % 3; left; left--)
			text = mutated(&seed, text);
		const char *expected = as_git_reads(span_of(text));
		assert_reading(text, as_parsed(span_of(text)), expected);
		refusals += strcmp(expected, "refused") == 0;
	}
	assert_in_range(refusals, 50, 600 / 2);
}

TEST(a_nul_byte_is_refused)
{
	assert_string_equal(as_parsed((struct span){ "[a]\nk=v\0w\n", 10 }), "refused");
}

TEST(git_reads_back_exactly_what_is_printed)
{
	static const char *const keys[] = { "a.k",  "a.url", "a.B.k", "a.B.c.k",
					    "a..k", ".x.k",  "ab.k",  "a.\"]\\\t.k" };
	struct strings expected = { 0 }, records = { 0 };
	scoped(buf) struct buf text = { 0 };
	const char *previous = NULL;
	uint64_t seed = 2;

	for (int round = 0; round < 5000; round++) {
		const char *key = random_of(&seed, keys);
		char value[6] = { 0 };

		for (size_t i = 0; i < sizeof(value) - 1; i++)
			value[i] = random_of(&seed, "v \t\r\n\b\v\"\\#;[=\xff");
		git_config_print(&text, previous, key, value);
		list_add(&arena, &expected, arena_printf(&arena, "%s\n%s", key, value));
		previous = key;
	}
	save("config", buf_span(&text));
	assert_true(shell("git config --list -z --file config", &records));
	assert_int_equal(records.count, expected.count);
	for (size_t i = 0; i < records.count; i++)
		assert_string_equal(records.items[i], expected.items[i]);
}

TEST(an_edit_changes_the_keys_asked_for_and_no_others)
{
	uint64_t seed = 3;

	for (int round = 0; round < 10000; round++) {
		struct git_config config = random_config(&seed), source = random_config(&seed);
		struct strings changed = git_config_changes(&arena, &config, &source), keys = { 0 };
		scoped(buf) struct buf expected = { 0 };

		list_each(key, &changed)
			if (random_below(&seed, 2))
				list_add(&arena, &keys, *key);
		list_each(setting, &config)
			if (!strings_have(&keys, setting->key))
				describe(&expected, setting->key, setting->value);
		list_each(setting, &source)
			if (strings_have(&keys, setting->key))
				describe(&expected, setting->key, setting->value);
		struct span edited = git_config_replace(&arena, &config, &keys, &source);
		/* Git itself is too slow to ask every time. */
		assert_reading(edited.data, round % 50 ? as_parsed(edited) : as_git_reads(edited),
			       buf_span(&expected).data);
		if (!keys.count)
			assert_string_equal(edited.data, config.text.data);
	}
}

TEST(carrying_every_change_leaves_none)
{
	uint64_t seed = 4;

	for (int round = 0; round < 5000; round++) {
		struct git_config config = random_config(&seed), source = random_config(&seed);
		struct strings keys = git_config_changes(&arena, &config, &source);
		struct span edited = git_config_replace(&arena, &config, &keys, &source);

		assert_int_equal(git_config_parse(&arena, edited, &config, &err), 0);
		assert_int_equal(git_config_changes(&arena, &config, &source).count, 0);
		list_each(setting, &source)
			assert_string_equal(git_config_get(&config, setting->key),
					    git_config_get(&source, setting->key));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GIT_TEST(a_file_is_read_or_refused_as_git_would),
		GIT_TEST(a_nul_byte_is_refused),
		GIT_TEST(git_reads_back_exactly_what_is_printed),
		GIT_TEST(an_edit_changes_the_keys_asked_for_and_no_others),
		GIT_TEST(carrying_every_change_leaves_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
