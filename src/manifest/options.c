#include "manifest/options.h"

#include <string.h>

#include "base/units.h"

enum {
	MEMORY_LEAST = 4 << 20,
	PIDS_MAX = 4 << 20,  /* the kernel's PID_MAX_LIMIT */
	MILLICPUS_LEAST = 10 /* the kernel's least quota, 1 ms in 100 */
};

enum option {
	WORKSPACE,
	MODE,
	READ,
	WRITE,
	HIDE,
	ENV,
	TIMEOUT,
	MEMORY,
	PIDS,
	CPUS,
	CGROUP_ROOT,
	OPTION_COUNT,
};

const struct flag option_flags[OPTION_COUNT + 1] = {
	[WORKSPACE] = { "workspace", "DIR", "the project; by default the current directory" },
	[MODE] = { "mode", "MODE", "what may be changed; by default the workspace",
		   "read-only workspace-write artifact-write danger-full-access" },
	[READ] = { "read", "PATH", "show a file or directory, read-only" },
	[WRITE] = { "write", "PATH", "show a file, directory or device, writable" },
	[HIDE] = { "hide", "GLOB", "hide what matches, as in .gitignore" },
	[ENV] = { "env", "NAME[=VALUE]", "pass a variable in, or set one" },
	[TIMEOUT] = { "timeout", "DURATION", "end the run after this long, such as 30s or 2h" },
	[MEMORY] = { "memory", "SIZE", "limit memory, such as 512M or 2G" },
	[PIDS] = { "pids", "N", "limit processes and threads" },
	[CPUS] = { "cpus", "N", "limit processor time, such as 2 or 0.5" },
	[CGROUP_ROOT] = { "cgroup-root", "DIR", "make the run's cgroup below this one" },
};

static const char *const modes[] = {
	[MODE_READ_ONLY] = "read-only",
	[MODE_WORKSPACE_WRITE] = "workspace-write",
	[MODE_ARTIFACT_WRITE] = "artifact-write",
	[MODE_DANGER_FULL_ACCESS] = DANGER_MODE,
};

const char *mode_name(enum mode mode)
{
	return modes[mode];
}

static int parse_mode(const char *text, enum mode *mode, struct error *err)
{
	for (*mode = 0; *mode < ARRAY_SIZE(modes); ++*mode)
		if (strcmp(modes[*mode], text) == 0)
			return 0;
	return fail(err, ERR_INVALID, "'%s' is not a mode", text);
}

/* A limit of nothing would read as no limit. */
static int parse_limit(int (*parse)(const char *, int64_t *, struct error *), const char *text,
		       int64_t least, const char *least_text, int64_t *out, struct error *err)
{
	if (parse(text, out, err) < 0)
		return -1;
	if (*out < least)
		return fail(err, ERR_INVALID, "'%s' is too little; the least is %s", text,
			    least_text);
	return 0;
}

static int set(struct arena *arena, struct options *options, enum option option, const char *value,
	       struct error *err)
{
	struct cgroup_limits *limits = &options->limits;

	switch (option) {
	case WORKSPACE:
		options->workspace = value;
		break;
	case MODE:
		return parse_mode(value, &options->mode, err);
	case READ:
		list_add(arena, &options->read, value);
		break;
	case WRITE:
		list_add(arena, &options->write, value);
		break;
	case HIDE:
		list_add(arena, &options->hide, value);
		break;
	case ENV:
		if (*value == '=')
			return fail(err, ERR_INVALID, "the name before the = is missing");
		list_add(arena, &options->env, value);
		break;
	case TIMEOUT:
		return parse_limit(duration_parse, value, 1, "1ms", &options->timeout_ms, err);
	case MEMORY:
		return parse_limit(size_parse, value, MEMORY_LEAST, "4M", &limits->memory, err);
	case PIDS:
		return count_parse(value, 1, PIDS_MAX, &limits->pids, err);
	case CPUS:
		return parse_limit(thousandths_parse, value, MILLICPUS_LEAST, "0.01",
				   &limits->millicpus, err);
	case CGROUP_ROOT:
		options->cgroup_root = value;
		break;
	case OPTION_COUNT:
		break;
	}
	return 0;
}

int options_set(struct arena *arena, struct options *options, const struct flag *flag,
		const char *value, struct error *err)
{
	for (enum option option = 0; option < OPTION_COUNT; option++)
		if (flag == &option_flags[option] && set(arena, options, option, value, err) < 0)
			return fail_context(err, "--%s", flag->name);
	return 0;
}
