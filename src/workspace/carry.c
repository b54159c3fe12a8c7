#include "workspace/carry.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "git/keys.h"
#include "workspace/aside.h"

enum {
	KEYS_REPORTED_MAX = 20,
	LOCK_ATTEMPTS = 200
};

struct carry {
	struct arena *arena;
	const struct custody *custody;
	const char *path; /* of the host's file */
	struct notices *notices;
};

static void tell(const struct carry *carry, const char *type, const char *message,
		 const char *restore)
{
	list_add(carry->arena, carry->notices,
		 (struct notice){ type, message, carry->path, restore });
}

/* The commands that give key the values that it has in config. */
static const char *commands_for(const struct carry *carry, const struct git_config *config,
				const char *key)
{
	struct arena *arena = carry->arena;
	const char *git =
		arena_printf(arena, "git config --file %s", text_shell_word(arena, carry->path));
	const char *word = text_shell_word(arena, key);
	scoped(buf) struct buf commands = { 0 };

	list_each(setting, config)
		if (strcmp(setting->key, key) == 0 && commands.size < 2000)
			buf_printf(&commands, "%s%s --%s -- %s %s", commands.size ? "; " : "", git,
				   commands.size ? "add" : "replace-all", word,
				   text_shell_word(arena, setting->value));
	return commands.size ? buf_keep(arena, &commands)
			     : arena_printf(arena, "%s --unset-all -- %s", git, word);
}

static void report(const struct carry *carry, const char *what, const struct strings *keys,
		   const struct git_config *config)
{
	for (size_t i = 0; i < keys->count && i < KEYS_REPORTED_MAX; i++)
		tell(carry, "workspace.config_dropped",
		     arena_printf(carry->arena, "git setting %.200s %s", keys->items[i], what),
		     commands_for(carry, config, keys->items[i]));
	if (keys->count > KEYS_REPORTED_MAX)
		tell(carry, "workspace.config_dropped",
		     arena_printf(carry->arena, "each of %zu more git settings %s",
				  keys->count - KEYS_REPORTED_MAX, what),
		     NULL);
}

/* As git does it: the lock file takes the new text, then the old file's place. */
static int edit(const struct carry *carry, const struct strings *keys,
		const struct git_config *source, struct error *err)
{
	scoped(fd) int dir =
		open_exact(path_parent(carry->arena, carry->path), O_PATH | O_DIRECTORY);
	const char *name = path_name(carry->path),
		   *lock = arena_printf(carry->arena, "%s.lock", name);
	scoped(fd) int fd = -1;
	struct git_config now;
	struct stat st;

	for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++, usleep(5000)) {
		fd = openat(dir, lock, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (fd >= 0 || errno != EEXIST)
			break;
	}
	if (fd < 0)
		return fail_errno(err, "cannot make %s.lock", carry->path);
	int result = git_config_read(carry->arena, carry->path, &now, err);
	if (result == 0 &&
	    (fstatat(dir, name, &st, 0) < 0 || fchmod(fd, st.st_mode & ACCESSPERMS) < 0 ||
	     write_all(fd, git_config_replace(carry->arena, &now, keys, source)) < 0 ||
	     renameat(dir, lock, dir, name) < 0))
		result = fail_errno(err, "cannot write %s", carry->path);
	if (result < 0)
		unlinkat(dir, lock, 0);
	return result;
}

/* Where a relative address starts. */
static const char *top_of(const struct carry *carry, const struct git_config *config)
{
	const char *git_dir = path_parent(carry->arena, carry->path);
	const char *work_tree = git_config_get(config, "core.worktree");

	if (work_tree)
		return path_join(carry->arena, git_dir, work_tree);
	return strcmp(path_name(git_dir), ".git") == 0 ? path_parent(carry->arena, git_dir)
						       : git_dir;
}

static bool is_risky_address(const struct carry *carry, const char *top,
			     const struct git_setting *setting)
{
	return git_key_class(setting->key) == GIT_KEY_ADDRESS &&
	       !hazards_spare_address(carry->custody, top, setting->value);
}

/*
 * When the host saves the file, it is bare for a moment, and the cage can write to it. There is no
 * telling who wrote what, so a change to a setting that starts programs is undone, and reported.
 */
static void undo_intrusions(const struct carry *carry, const char *original_text)
{
	struct git_config original, now;
	struct strings undone = { 0 };
	struct hazard whole = { carry->path, "it changed during the run, and cannot be checked",
				span_of(original_text) };
	struct error err;
	struct stat st;

	if (lstat(carry->path, &st) < 0 ||
	    git_config_parse(carry->arena, whole.replacement, &original, &err) < 0)
		return;
	if (!S_ISREG(st.st_mode) || git_config_read(carry->arena, carry->path, &now, &err) < 0) {
		aside_move(carry->arena, &whole, carry->notices);
		return;
	}
	struct strings changed = git_config_changes(carry->arena, &original, &now);
	list_each(setting, &now)
		if (strings_search(&changed, setting->key) &&
		    (git_key_class(setting->key) == GIT_KEY_STARTS_PROGRAMS ||
		     is_risky_address(carry, top_of(carry, &original), setting)))
			list_add(carry->arena, &undone, setting->key);
	strings_sort(&undone);
	if (undone.count && edit(carry, &undone, &original, &err) < 0)
		aside_move(carry->arena, &whole, carry->notices);
	else
		report(carry, "changed during the run and starts programs, so it was undone",
		       &undone, &now);
}

/* The changed keys of which some value must stay behind. */
static struct strings find_refused(const struct carry *carry, const struct strings *changed,
				   const char *top, const struct git_config *copy)
{
	struct strings refused = { 0 };

	list_each(key, changed)
		if (git_key_class(*key) < GIT_KEY_TRACKING)
			list_add(carry->arena, &refused, *key);
	list_each(setting, copy)
		if (strings_search(changed, setting->key) && is_risky_address(carry, top, setting))
			list_add(carry->arena, &refused, setting->key);
	strings_sort(&refused);
	return refused;
}

static const char *describe_carried(const struct carry *carry, const struct strings *keys,
				    const struct git_config *copy)
{
	scoped(buf) struct buf text = { 0 };

	buf_puts(&text, "kept the run's git settings:");
	for (size_t i = 0; i < keys->count && i < KEYS_REPORTED_MAX; i++) {
		const char *value = git_config_get(copy, keys->items[i]);

		buf_printf(&text, "%s %.200s", i ? "," : "", keys->items[i]);
		if (!value)
			buf_puts(&text, " (removed)");
		else if (git_key_class(keys->items[i]) == GIT_KEY_ADDRESS)
			buf_printf(&text, "=%.200s",
				   git_address_without_login(carry->arena, value));
	}
	if (keys->count > KEYS_REPORTED_MAX)
		buf_printf(&text, " and %zu more", keys->count - KEYS_REPORTED_MAX);
	return buf_keep(carry->arena, &text);
}

/* A remote that was renamed in the cage, where it had no token, gets its token back. */
static void restore_logins(struct arena *arena, const char *original_text, struct git_config *copy)
{
	struct git_config original = { 0 };
	struct error ignored;

	git_config_parse(arena, span_of(original_text), &original, &ignored);
	list_each(old, &original) {
		const char *shown = git_address_without_login(arena, old->value);

		if (shown == old->value)
			continue;
		list_each(setting, copy)
			if (strcmp(setting->value, shown) == 0 &&
			    git_key_class(setting->key) == GIT_KEY_ADDRESS)
				setting->value = old->value;
	}
}

static int read_copy(struct arena *arena, int copies, size_t index, struct git_config *out,
		     struct error *err)
{
	scoped(fd) int fd =
		open_beneath(copies, arena_printf(arena, "%zu", index), O_RDONLY | O_NONBLOCK);
	struct span text;

	if (fd < 0)
		return fail_errno(err, "cannot open it");
	return read_all(arena, fd, GIT_CONFIG_MAX, &text, err) < 0
		       ? -1
		       : git_config_parse(arena, text, out, err);
}

void carry_config(struct arena *arena, const struct custody *custody, size_t index, int copies,
		  struct notices *notices)
{
	const struct carry carry = { arena, custody, custody->configs.items[index], notices };
	struct strings carried = { 0 };
	struct git_config given, copy;
	struct error err;

	undo_intrusions(&carry, custody->originals.items[index]);
	if (git_config_parse(arena, span_of(custody->copies.items[index]), &given, &err) < 0 ||
	    read_copy(arena, copies, index, &copy, &err) < 0) {
		if (err.errnum != ENOENT)
			tell(&carry, "workspace.config_dropped",
			     arena_printf(arena, "the run's copy of %s was not used: %s",
					  carry.path, err.text),
			     NULL);
		return;
	}
	/* Power loss can leave the copy empty, which must not read as "remove every remote". */
	if (!copy.count)
		return;
	struct strings changed = git_config_changes(arena, &given, &copy);
	struct strings refused = find_refused(&carry, &changed, top_of(&carry, &given), &copy);
	restore_logins(arena, custody->originals.items[index], &copy);
	list_each(key, &changed)
		if (!strings_search(&refused, *key))
			list_add(arena, &carried, *key);
	if (carried.count && edit(&carry, &carried, &copy, &err) < 0)
		report(&carry, arena_printf(arena, "was not kept (%s)", err.text), &carried, &copy);
	else if (carried.count)
		tell(&carry, "workspace.config_carried", describe_carried(&carry, &carried, &copy),
		     NULL);
	report(&carry, "was changed for that run only", &refused, &copy);
}
