#include "shell/search/sieve.h"

#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/text.h"
#include "shell/lines.h"

static size_t size_with_slash(const char *dir)
{
	return dir[1] ? strlen(dir) + 1 : 1;
}

int sieve_read(struct request *request, struct sieve *out, struct error *err)
{
	struct arena *arena = &request->arena;
	struct strings excluded;
	const char *glob = json_get_text(request->args, "glob");

	*out = (struct sieve){
		.request = request,
		.obeys_ignores = !json_get_bool(request->args, "ignored"),
	};
	if (request_path(request, json_get_text(request->args, "path") ?: ".", REACH_READ,
			 &out->root, err) < 0)
		return -1;
	out->root_size = size_with_slash(out->root);
	if (request_excluded(request, &excluded, err) < 0)
		return -1;
	list_each(each, &excluded)
		list_add(arena, &out->excluded, wildcard_covering(arena, *each));
	if (!glob || !*glob)
		return 0;
	/* A glob may spell out the root. */
	if (out->root[1] && text_starts(glob, out->root) && glob[out->root_size - 1] == '/')
		glob += out->root_size - 1;
	return wildcards_parse(arena, glob, &out->wanted, err);
}

bool sieve_excludes(const struct sieve *sieve, const char *path)
{
	list_each(wildcard, &sieve->excluded)
		if (glob_covers(wildcard->glob, path))
			return true;
	return false;
}

/* The type of what is at path, or 0 if there is nothing that may be looked at. */
static mode_t look_at(const struct sieve *sieve, const char *path, int *fd)
{
	struct stat st;

	if (!charter_may_read(sieve->request->charter, path) || sieve_excludes(sieve, path))
		return 0;
	*fd = open_exact(path, O_PATH | O_NOFOLLOW);
	return *fd < 0 || fstat(*fd, &st) < 0 ? 0 : st.st_mode & S_IFMT;
}

/* Reads one of git's files. One that is missing is empty. Returns false if it cannot be read. */
static bool read_text(struct arena *arena, const struct sieve *sieve, const char *path,
		      struct span *out)
{
	scoped(fd) int found = -1;
	mode_t type = look_at(sieve, path, &found);
	struct error ignored;

	*out = span_of("");
	if (type != S_IFREG)
		return !type;
	return file_read(arena, AT_FDCWD, fd_path(found).text, IGNORE_BYTES_MAX, out, &ignored) ==
	       0;
}

static void obey(const struct sieve *sieve, const char *dir, const char *holder, const char *name,
		 struct ignore **rules, struct tally *tally)
{
	scoped(arena) struct arena arena = { 0 };
	struct span text;

	if (!read_text(&arena, sieve, path_join(&arena, holder, name), &text) ||
	    (text.size && !ignore_add(rules, text, size_with_slash(dir))))
		tally->counts[OMIT_RULES]++;
}

/* Where a file in dir points, by gitrepository-layout(5); or NULL. */
static const char *follow(struct arena *arena, const struct sieve *sieve, const char *dir,
			  const char *name, const char *prefix)
{
	struct span text;

	if (!read_text(arena, sieve, path_join(arena, dir, name), &text) || !text.size ||
	    !text_starts(text.data, prefix))
		return NULL;
	text = span_from(line_take(&text), strlen(prefix));
	return path_clean(arena, path_join(arena, dir, arena_copy(arena, text.data, text.size)));
}

void sieve_enter(const struct sieve *sieve, const char *dir, struct landmarks landmarks,
		 struct ignore **rules, struct tally *tally)
{
	if (!sieve->obeys_ignores)
		return;
	if (landmarks.has_git) {
		scoped(arena) struct arena arena = { 0 };
		const char *git = follow(&arena, sieve, dir, ".git", "gitdir: ")
					  ?: path_join(&arena, dir, ".git");

		/* The rules of one repository do not reach into another. */
		release_ignore(rules);
		obey(sieve, dir, follow(&arena, sieve, git, "commondir", "") ?: git, "info/exclude",
		     rules, tally);
	}
	if (landmarks.has_gitignore)
		obey(sieve, dir, dir, ".gitignore", rules, tally);
}

/* The top of the repository around the root, or NULL. */
static const char *repository_top(struct arena *arena, const struct sieve *sieve)
{
	for (const char *dir = sieve->root;; dir = path_parent(arena, dir)) {
		scoped(fd) int found = -1;

		if (look_at(sieve, path_join(arena, dir, ".git"), &found))
			return dir;
		if (!dir[1])
			return NULL;
	}
}

struct ignore *sieve_rules_above(const struct sieve *sieve, struct tally *tally)
{
	scoped(arena) struct arena arena = { 0 };

	if (!sieve->obeys_ignores)
		return NULL;
	const char *top = repository_top(&arena, sieve);
	const char *dir = top ?: sieve->request->charter->cwd;
	struct strings names = strings_split(&arena, path_below(dir, sieve->root) ?: "", '/');
	struct ignore *rules = NULL;

	list_each(name, &names) {
		struct leaf leaf = leaf_of(*name, true);

		sieve_enter(sieve, dir, (struct landmarks){ top && dir == top, true }, &rules,
			    tally);
		dir = path_join(&arena, dir, *name);
		/* Whoever names an ignored directory wants what is in it. */
		if (ignore_judge(rules, dir, &leaf) == RULING_IGNORE)
			release_ignore(&rules);
	}
	return rules;
}

struct passage sieve_pass(const struct sieve *sieve, const struct ignore *rules, const char *path,
			  const struct leaf *leaf, struct tally *tally)
{
	const char *below = path + sieve->root_size;

	/* First, so that no glob can learn an excluded name from whether the note appears. */
	if (wildcards_match(&sieve->excluded, path, leaf)) {
		tally->counts[OMIT_EXCLUDED]++;
		return (struct passage){ 0 };
	}
	struct passage passage = {
		.is_wanted = !sieve->wanted.count || wildcards_match(&sieve->wanted, below, leaf),
		.is_entered =
			leaf->is_dir && strcmp(leaf->name, ".git") != 0 &&
			(!sieve->wanted.count || wildcards_may_match_below(&sieve->wanted, below)),
	};

	if (!passage.is_wanted && !passage.is_entered)
		return passage;
	enum ruling ruling = ignore_judge(rules, path, leaf);

	tally->counts[OMIT_COSTLY_RULES] += ruling == RULING_TOO_COSTLY;
	tally->counts[OMIT_IGNORED] += ruling == RULING_IGNORE;
	return ruling == RULING_IGNORE ? (struct passage){ 0 } : passage;
}
