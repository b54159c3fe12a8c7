#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/path.h"
#include "cage/probe.h"
#include "cli/commands.h"
#include "cli/story.h"
#include "control/places.h"

enum {
	HEALTH_WIDTH = 8,
	NAME_WIDTH = 17,
	DETAIL_COLUMN = HEALTH_WIDTH + 2 + NAME_WIDTH + 2,
};

static const struct {
	const char *word;
	enum tone tone;
} healths[] = {
	[HEALTH_OK] = { "ok", TONE_GOOD },
	[HEALTH_LIMITED] = { "limited", TONE_WARNING },
	[HEALTH_BROKEN] = { "broken", TONE_BAD },
	[HEALTH_UNTESTED] = { "untested", TONE_FAINT },
};

/* Whether files could be made in a directory that may not exist yet. It makes none. */
static int check_room(struct arena *arena, const char *path, const char *variable,
		      struct error *err)
{
	const char *nearest = path;
	struct statvfs disk;

	while (access(nearest, F_OK) < 0 && errno == ENOENT)
		nearest = path_parent(arena, nearest);
	if (access(path_join(arena, nearest, "."), W_OK | X_OK) == 0 &&
	    statvfs(nearest, &disk) == 0) {
		if (!disk.f_blocks || (geteuid() == 0 ? disk.f_bfree : disk.f_bavail))
			return 0;
		errno = ENOSPC;
	}
	return fail(err, ERR_SYSTEM,
		    "cannot write in %s (%s); put that right, or set %s to another directory",
		    nearest, strerror(errno), variable);
}

static int check_record(const char *state, struct error *err)
{
	scoped(store) struct store *store = NULL;
	scoped(transaction) struct transaction transaction = { 0 };

	if (store_open(state, false, &store, err) < 0)
		return -1;
	return store ? store_begin(store, ACCESS_WRITE, &transaction, err) : 0;
}

static void probe_places(struct arena *arena, struct diagnoses *findings)
{
	struct diagnosis state = { "state-directory", HEALTH_BROKEN };
	struct diagnosis homes = { "homes-directory", HEALTH_BROKEN };
	struct places places;
	struct error err;

	if (places_find(arena, &places, &err) < 0) {
		state.detail = homes.detail = arena_strdup(arena, err.text);
	} else {
		if (check_room(arena, places.state, "DURWARD_HOME", &err) == 0 &&
		    check_record(places.state, &err) == 0)
			state.health = HEALTH_OK;
		state.detail = state.health ? arena_strdup(arena, err.text) : places.state;
		if (check_room(arena, places.data, "XDG_DATA_HOME", &err) == 0)
			homes.health = HEALTH_OK;
		homes.detail = homes.health ? arena_strdup(arena, err.text) : places.data;
	}
	list_add(arena, findings, state);
	list_add(arena, findings, homes);
}

static bool any_is(const struct diagnoses *findings, enum health health)
{
	list_each(finding, findings)
		if (finding->health == health)
			return true;
	return false;
}

static void print_json(const struct diagnoses *findings)
{
	struct json_object *object = json_new_object(), *checks = json_new_array();

	list_each(finding, findings) {
		struct json_object *check = json_new_object();

		json_set_text(check, "name", finding->name);
		json_set_text(check, "status", healths[finding->health].word);
		json_set_text(check, "detail", finding->detail);
		json_push(checks, check);
	}
	json_set_bool(object, "ok", !any_is(findings, HEALTH_BROKEN));
	json_set(object, "checks", checks);
	page_json(object);
}

static void print_text(const struct diagnoses *findings)
{
	list_each(finding, findings) {
		page_cell(healths[finding->health].tone, healths[finding->health].word,
			  HEALTH_WIDTH);
		page_cell(TONE_PLAIN, finding->name, NAME_WIDTH);
		page_prose(TONE_PLAIN, finding->detail, DETAIL_COLUMN);
	}
	if (any_is(findings, HEALTH_BROKEN))
		puts("\ndurward cannot run commands here until what is broken is put right.");
	else if (any_is(findings, HEALTH_LIMITED))
		puts("\ndurward can run commands here, but not with every limit.");
	else
		puts("\ndurward can run commands here.");
}

static int doctor(struct arena *arena, const struct args *args,
		  struct error *err __attribute__((unused)))
{
	struct diagnoses findings = { 0 };

	probe_cage(arena, &findings);
	probe_limits(arena, args_value(args, "cgroup-root"), &findings);
	probe_places(arena, &findings);
	if (args_value(args, "json"))
		print_json(&findings);
	else
		print_text(&findings);
	return any_is(&findings, HEALTH_BROKEN) ? 1 : 0;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "check that this machine can hold a cage",
	.description =
		"Tries each kernel feature that a cage needs in a throw-away process, checks the directories that durward writes to, and names the cause and the fix for whatever is missing. Exits with 1 if no run could start; a limit that cannot be enforced is reported, but is not such a fault.",
	.flags =
		(const struct flag[]){
			{ "cgroup-root", "DIR", "try the limits below this delegated cgroup" },
			JSON_FLAG,
			{ 0 },
		},
	.examples =
		(const struct example[]){
			{ "durward doctor", "see what works here, and what to do about the rest" },
			{ 0 },
		},
	.act = doctor,
};
