#include "workspace/settle.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "workspace/aside.h"
#include "workspace/carry.h"
#include "workspace/indexed.h"
#include "workspace/marks.h"
#include "workspace/shelf.h"

/* A search of all dependencies takes longer than a launch, so a short run is spared it. */
#define THOROUGH_AFTER_NS INT64_C(2000000000)

struct settling {
	struct arena *arena;
	const char *state;
	const struct custody *custody;
	struct notices *notices;
	bool thorough, complete;
};

static void warn(struct settling *settling, const char *path, const char *message)
{
	notices_warn(settling->arena, settling->notices, path, message);
}

static void keep_secret(struct settling *settling, const char *path)
{
	if (mark_exists(settling->state, path))
		return;
	settling->complete &= mark_set(settling->state, path) == 0;
	const char *word = text_shell_word(settling->arena, path);

	if (access(path, F_OK) == 0)
		warn(settling, path,
		     arena_printf(
			     settling->arena,
			     "git now tracks %s, so your next commit could publish it; it stays "
			     "hidden until you run 'git rm --cached %s', or once give --read %s",
			     path, word, word));
}

static bool could_be_hidden(struct arena *arena, const struct repo *repo, const char *path)
{
	const char *below = path_below(repo->top, path);

	return repo->near && below && strings_split(arena, below, '/').count <= SURVEY_NEAR + 1;
}

static void mark_secrets(struct settling *settling, const char *root, struct survey *survey,
			 const struct repos *repos)
{
	const struct custody *custody = settling->custody;
	struct strings tracked = { 0 };

	list_each(repo, repos)
		list_each(path, &repo->secrets)
			if (could_be_hidden(settling->arena, repo, *path))
				list_add(settling->arena, &tracked, *path);
	strings_sort(&tracked);
	list_each(path, &custody->secrets) {
		if (!path_within(root, *path) || strings_search(&custody->tracked, *path))
			continue;
		if (strings_search(&tracked, *path) || indexed_tracks(survey, *path))
			keep_secret(settling, *path);
		else
			mark_clear(settling->state, *path);
	}
	/* A new entry may lie in wait for the keys that the user will write there. */
	list_each(path, &tracked) {
		if (strings_search(&custody->tracked, *path))
			mark_clear(settling->state, *path);
		else if (name_is_seldom_tracked(path_name(*path)) || access(*path, F_OK) < 0)
			keep_secret(settling, *path);
	}
}

/* Returns whether anything was moved. */
static bool set_aside(struct settling *settling, const struct hazards *hazards)
{
	struct strings done = { 0 };
	bool moved = false;

	list_each(hazard, hazards) {
		/* Reached by two ways, it would be moved a second time with its replacement. */
		if (hazard->replacement.data && strings_have(&done, hazard->path))
			continue;
		if (hazard->replacement.data)
			list_add(settling->arena, &done, hazard->path);
		bool gone = aside_move(settling->arena, hazard, settling->notices) == 0;
		settling->complete &= gone;
		moved |= gone;
	}
	return moved;
}

/* Returns whether anything was moved. */
static bool sweep(struct settling *settling, const char *root)
{
	struct arena *arena = settling->arena;
	struct survey_scope scope = { root, shelf_path(arena, settling->state, SHELF_MEMOS),
				      SURVEY_ALL, settling->custody->since, settling->thorough };
	struct hazards hazards = { arena, settling->custody };
	scoped(survey) struct survey survey = { 0 };
	struct error err;

	if (survey_take(arena, &scope, &survey, &err) < 0 && err.errnum != ENOENT) {
		warn(settling, root,
		     arena_printf(arena, "could not check what the run left: %s", err.text));
		settling->complete = false;
	}
	list_each(dir, &survey.reopened)
		warn(settling, *dir,
		     arena_printf(arena, "made %s readable again, to check it", *dir));
	list_each(finding, &survey.findings)
		for (const struct trigger *trigger = project_triggers; trigger->path; trigger++)
			if (trigger_starts_with(trigger, finding->name))
				hazards_in_trigger(&hazards, trigger,
						   path_join(arena, finding->dir, trigger->path));
	struct repos repos = repos_find(arena, &survey);
	list_each(repo, &repos)
		hazards_in_repo(&hazards, repo);
	mark_secrets(settling, root, &survey, &repos);
	return set_aside(settling, &hazards);
}

bool settle(struct arena *arena, const char *state, const struct custody *custody, int copies,
	    struct notices *notices)
{
	static const struct rule named = { "named",
					   "the host's settings name it as a thing to run" };
	struct settling settling = { arena,
				     state,
				     custody,
				     notices,
				     .complete = true,
				     .thorough = clock_file_ns() - custody->since >=
						 THOROUGH_AFTER_NS };
	struct hazards appeared = { arena, custody };

	list_each(path, &custody->absent)
		hazards_in_trigger(&appeared, &(struct trigger){ *path, &named }, *path);
	set_aside(&settling, &appeared);
	/* A move changes what git finds next, and where a directory's contents are. */
	list_each(root, &custody->roots)
		for (int round = 0; sweep(&settling, *root) && settling.complete; round++)
			settling.complete = round < 8;
	for (size_t i = 0; i < custody->configs.count; i++)
		carry_config(arena, custody, i, copies, notices);
	return settling.complete;
}
