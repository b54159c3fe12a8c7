#include "real_git.h"

#include <limits.h>

#include "base/text.h"
#include "git/layout.h"

static const struct format {
	const char *hash_name;
	enum git_hashes hash;
	int digits, version;
} formats[] = {
	{ "sha1", GIT_SHA1, 40, 2 },	 { "sha1", GIT_SHA1, 40, 3 },
	{ "sha1", GIT_SHA1, 40, 4 },	 { "sha256", GIT_SHA256, 64, 2 },
	{ "sha256", GIT_SHA256, 64, 3 }, { "sha256", GIT_SHA256, 64, 4 },
};

static const char *random_path(uint64_t *seed, size_t longest)
{
	static const char *const words[] = { "a", "ab", "src", ".env", "é\xff", "a b", "x\ny" };
	const char *path = random_of(seed, words);

	for (size_t left = random_below(seed, 4); left; left--)
		path = path_join(&arena, path, random_of(seed, words));
	return arena_printf(&arena, "%s%0*zu", path,
			    (int)random_below(seed, random_below(seed, 8) ? 8 : longest),
			    random_below(seed, 1000));
}

static void add_entries(uint64_t *seed, const struct format *format, int count, size_t longest)
{
	static const char *const modes[] = { "100644", "100755", "120000", "160000" };
	scoped(buf) struct buf entries = { 0 };

	for (; count; count--) {
		const char *mode = random_of(seed, modes), *path = random_path(seed, longest);

		buf_printf(&entries, "%s %0*d %d\t%s%c", mode, format->digits, 1,
			   count % 7 ? 0 : 1 + count % 3, path, '\0');
	}
	save("entries", buf_span(&entries));
	assert_true(shell("git update-index -z --index-info <entries", NULL));
}

static void make_index(uint64_t *seed, const struct format *format, int count, size_t longest)
{
	assert_true(
		shell(arena_printf(&arena,
				   "rm -rf .git && git init -q --template= --object-format=%s && "
				   "git config index.version %d",
				   format->hash_name, format->version),
		      NULL));
	add_entries(seed, format, count, longest);
	/* An entry with the longer flags, without which git writes version 2 in place of 3. */
	if (format->version > 2)
		assert_true(shell("touch b && git add -N b", NULL));
}

static struct span index_bytes(void)
{
	struct span bytes;

	assert_int_equal(file_read(&arena, AT_FDCWD, ".git/index", 1 << 24, &bytes, &err), 0);
	return bytes;
}

/* No system call takes a longer path, so no more of one is kept. */
static void note(void *entries, const char *path, bool is_submodule)
{
	path = *path ? path : "./"; /* as git lists it */
	list_add(&arena, (struct strings *)entries,
		 arena_printf(&arena, "%c %.*s", is_submodule ? 'm' : 'f', PATH_MAX - 1, path));
}

/* Empty if git refuses the index. A damaged count would have it fill gigabytes. */
static struct strings as_git_reads(void)
{
	struct strings records = { 0 }, entries = { 0 };

	if (shell("ulimit -c 0; ulimit -d 65536; exec git ls-files --stage -z 2>/dev/null",
		  &records))
		list_each(record, &records)
			note(&entries, strchr(*record, '\t') + 1,
			     (strtoul(*record, NULL, 8) & S_IFMT) == 0160000);
	return entries;
}

static struct strings as_visited(enum git_hashes hashes)
{
	struct strings files = git_index_files(&arena, ".git"), entries = { 0 };

	list_each(file, &files)
		git_index_visit_file(*file, hashes, note, &entries);
	return entries;
}

static struct strings visit_bytes(struct span bytes, enum git_hashes hashes)
{
	FILE *file = fmemopen(arena_copy(&arena, bytes.data, bytes.size), bytes.size, "r");
	struct strings entries = { 0 };

	assert_non_null(file);
	git_index_visit(file, hashes, note, &entries);
	fclose(file);
	return entries;
}

static void assert_begins(struct strings whole, struct strings part)
{
	assert_in_range(part.count, 0, whole.count);
	for (size_t i = 0; i < part.count; i++)
		assert_string_equal(part.items[i], whole.items[i]);
}

static void assert_none_missed(struct strings visited, struct strings listed)
{
	strings_sort(&visited);
	list_each(entry, &listed)
		if (!strings_search(&visited, *entry))
			assert_string_equal(text_visible(&arena, *entry), "among those visited");
}

TEST(every_version_and_hash_is_read_as_git_reads_it)
{
	uint64_t seed = 1;

	array_each(format, formats) {
		make_index(&seed, format, 400, 6000);
		assert_int_equal(index_bytes().data[7], format->version);
		/* The second time in blocks, for git's threads. */
		for (int round = 0; round < 2; round++) {
			struct strings listed = as_git_reads();
			struct strings visited = as_visited(git_hashes_of(&arena, ".git"));

			assert_true(listed.count > 300);
			assert_int_equal(visited.count, listed.count);
			assert_begins(listed, visited);
			assert_none_missed(as_visited(GIT_SHA1 | GIT_SHA256), listed);
			assert_true(shell("git config index.threads 5", NULL));
			add_entries(&seed, format, 1, 8);
		}
	}
}

TEST(entries_in_either_part_of_a_split_index_are_visited)
{
	uint64_t seed = 2;

	array_each(format, formats) {
		make_index(&seed, format, 100, 300);
		assert_true(shell("git update-index --split-index", NULL));
		add_entries(&seed, format, 10, 300);
		struct strings listed = as_git_reads();
		assert_true(listed.count > 100);
		assert_int_equal(git_index_files(&arena, ".git").count, 2);
		assert_none_missed(as_visited(format->hash), listed);
	}
}

TEST(a_file_cut_short_gives_its_first_entries)
{
	uint64_t seed = 3;

	array_each(format, formats) {
		make_index(&seed, format, 10, 200);
		struct strings listed = as_git_reads();
		for (struct span bytes = index_bytes(); bytes.size; bytes.size--) {
			struct strings visited = visit_bytes(bytes, format->hash);

			visited.count -= visited.count > 0; /* the one that was cut */
			assert_begins(listed, visited);
		}
	}
}

TEST(a_last_path_without_its_end_is_still_visited)
{
	uint64_t seed = 5;

	array_each(format, formats) {
		make_index(&seed, format, 4, 8);
		struct span bytes = index_bytes();
		bytes.size -= (size_t)format->digits / 2 + 1;
		save(".git/index", bytes);
		assert_none_missed(as_visited(format->hash), as_git_reads());
	}
}

static struct span mutated(uint64_t *seed, struct span bytes)
{
	static const unsigned char edges[] = { 0, 1, 4, 0x0f, 0x40, 0x7f, 0x80, 0xe0, 0xff, 'a' };
	unsigned char *copy = (unsigned char *)arena_copy(&arena, bytes.data, bytes.size);

	for (size_t left = 1 + random_below(seed, 4); left; left--) {
		size_t at = random_below(seed, bytes.size);

		copy[at] = random_below(seed, 2) ? random_of(seed, edges) : copy[at] - 1;
	}
	return (struct span){ (char *)copy, bytes.size };
}

TEST(a_damaged_file_is_read_as_git_reads_it)
{
	uint64_t seed = 4;
	int accepted = 0;

	array_each(format, formats) {
		make_index(&seed, format, 4, 8);
		struct span bytes = index_bytes();
		for (int round = 0; round < 3000; round++) {
			struct span damaged = mutated(&seed, bytes);
			struct strings visited = visit_bytes(damaged, format->hash);

			/* Git itself is too slow to ask every time. */
			if (round % 30)
				continue;
			save(".git/index", damaged);
			struct strings listed = as_git_reads();
			/* Git drops an entry that became a directory, and may read on past the end.
			 */
			if (listed.count >= visited.count)
				assert_begins(listed, visited);
			accepted += listed.count > 0;
		}
	}
	assert_true(accepted > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		GIT_TEST(every_version_and_hash_is_read_as_git_reads_it),
		GIT_TEST(entries_in_either_part_of_a_split_index_are_visited),
		GIT_TEST(a_file_cut_short_gives_its_first_entries),
		GIT_TEST(a_last_path_without_its_end_is_still_visited),
		GIT_TEST(a_damaged_file_is_read_as_git_reads_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
