#include "control/places.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/list.h"
#include "base/path.h"

enum {
	ACCOUNTS_MAX = 64 << 20,
	FIELD_UID = 2,
	FIELD_HOME = 5,
	FIELDS,
};

struct account {
	const char *name, *home;
};

/* Not getpwuid(), which in a static program would load the host's NSS libraries. */
static struct account find_account(struct arena *arena)
{
	struct account account = { 0 };
	const char *uid = arena_printf(arena, ":%u:", geteuid());
	struct error ignored;
	struct span text;

	if (file_read(arena, AT_FDCWD, "/etc/passwd", ACCOUNTS_MAX, &text, &ignored) < 0)
		return account;
	struct strings lines = strings_split(arena, text.data, '\n');
	list_each(line, &lines) {
		char *fields[FIELDS],
			*rest = strstr(*line, uid) ? arena_strdup(arena, *line) : NULL;

		array_each(field, fields)
			*field = strsep(&rest, ":");
		if (fields[FIELD_HOME] && strtoul(fields[FIELD_UID], NULL, 10) == geteuid())
			return (struct account){ fields[0], fields[FIELD_HOME] };
	}
	return account;
}

const char *places_user(struct arena *arena)
{
	const char *name = find_account(arena).name;

	return name ? name : arena_printf(arena, "uid:%u", geteuid());
}

static const char *if_absolute(const char *path)
{
	return path && *path == '/' ? path : NULL;
}

/* The XDG specification has a relative value ignored. */
static const char *xdg_place(struct arena *arena, const char *variable, const char *home,
			     const char *usual)
{
	const char *base = if_absolute(getenv(variable));

	return path_join(arena, base ? base : path_join(arena, home, usual), "durward");
}

int places_find(struct arena *arena, struct places *out, struct error *err)
{
	const char *home = if_absolute(getenv("HOME"));
	const char *state = getenv("DURWARD_HOME");

	if (!home && !(home = if_absolute(find_account(arena).home)))
		return fail(
			err, ERR_NOT_FOUND,
			"cannot tell where your home directory is; set HOME to its absolute path");
	if (!state || !*state) {
		state = xdg_place(arena, "XDG_STATE_HOME", home, ".local/state");
	} else if (!if_absolute(state)) {
		const char *here = path_resolve(arena, ".");

		if (!here)
			return fail_errno(err, "cannot make DURWARD_HOME=%s absolute", state);
		state = path_join(arena, here, state);
	}
	*out = (struct places){
		.state = path_resolve_missing(arena, state),
		.data = path_resolve_missing(
			arena, xdg_place(arena, "XDG_DATA_HOME", home, ".local/share")),
		.home = path_resolve_missing(arena, home),
	};
	return 0;
}
