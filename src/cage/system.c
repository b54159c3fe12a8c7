#include "cage/system.h"

#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/path.h"

static const struct rule programs = { "system", "the system's programs and libraries" };
static const struct rule settings = { "system-settings", "a part of /etc that holds no secret" };
static const struct rule secret = { "system-secret", "it may hold a token" };
static const struct rule made_up = { "cage-identity", "written for the cage; not the host's file" };
static const struct rule devices = { "devices", "one of the few devices that programs expect" };
static const struct rule processes = { "proc", "the cage's own processes" };
static const struct rule machine = { "proc-host", "it tells of the host, not of the cage" };
static const struct rule temporary = { "tmp", "private to the run, and gone when it ends" };

static const char *const top_names[] = {
	"bin", "lib", "lib32", "lib64", "libx32", "sbin", "usr",
};

/*
 * Left out on purpose: whatever may hold a password or a token (npmrc, pip.conf,
 * maven/settings.xml, gitconfig, environment, profile.d), and whatever describes the host or its
 * users. A final * stands for any ending.
 */
static const char *const etc_names[] = {
	"alternatives",
	"bash.bashrc",
	"chromium.d",
	"crypto-policies",
	"fonts",
	"inputrc",
	"java",
	"java-*",
	"java1*",
	"java2*",
	"ld.so.cache",

	"localtime",

	"manpath.config",
	"mime.types",
	"os-release",

	"protocols",

	"services",
	"terminfo",

	"vim",
	"vimrc",
	"emacs",
	"groff",
	"php",
	"R",
	"texmf",
};

static const char *const etc_paths[] = {
	"/etc/ca-certificates/extracted",
	"/etc/maven/logging",
	"/etc/maven/m2.conf",
	"/etc/pki/ca-trust",
	"/etc/pki/tls/certs",
	"/etc/ssl/cert.pem",
	"/etc/ssl/certs",
	"/etc/ssl/openssl.cnf",
};

/* npm keeps its machine-wide settings, tokens included, among the programs. */
static const char *const secret_paths[] = { "/usr/etc/npmrc", "/usr/local/etc/npmrc" };

static const char *const device_paths[] = {
	"/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero",
};

/* Readable by their owner alone, and about the whole machine. */
static const char *const root_proc_paths[] = {
	"/proc/kpagecgroup", "/proc/kpagecount", "/proc/kpageflags", "/proc/pagetypeinfo",
	"/proc/slabinfo",    "/proc/timer_list", "/proc/tty/driver", "/proc/vmallocinfo",
};

static const struct mount fixed_mounts[] = {
	{ MOUNT_DEVPTS, "/dev/pts", .writable = true, .devices = true, .rule = &devices },
	{ MOUNT_SYMLINK, "/dev/ptmx", "pts/ptmx", .rule = &devices },
	{ MOUNT_SYMLINK, "/dev/fd", "/proc/self/fd", .rule = &devices },
	{ MOUNT_SYMLINK, "/dev/stdin", "/proc/self/fd/0", .rule = &devices },
	{ MOUNT_SYMLINK, "/dev/stdout", "/proc/self/fd/1", .rule = &devices },
	{ MOUNT_SYMLINK, "/dev/stderr", "/proc/self/fd/2", .rule = &devices },
	{ MOUNT_SYMLINK, "/etc/mtab", "/proc/self/mounts", .rule = &made_up },
	{ MOUNT_TEXT, "/etc/hostname", CAGE_HOSTNAME "\n", .rule = &made_up },
	{ MOUNT_TEXT, "/etc/hosts",
	  "127.0.0.1 localhost\n127.0.1.1 " CAGE_HOSTNAME "\n::1 localhost ip6-localhost\n",
	  .rule = &made_up },
	{ MOUNT_TEXT, "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n",
	  .rule = &made_up },
};

/* Shows one of the host's paths if it exists. A link into /usr stays a link: its name may matter.
 */
static void share(struct arena *arena, struct plan *plan, const char *path, const struct rule *rule)
{
	struct mount mount = { MOUNT_BIND, path, path_resolve(arena, path), .rule = rule };
	struct stat st;

	if (!mount.source)
		return;
	if (strcmp(mount.source, path) == 0)
		mount.system_type = stat(path, &st) == 0 ? st.st_mode & S_IFMT : 0;
	else if (path_within("/usr", mount.source))
		mount.kind = MOUNT_SYMLINK;
	plan_mount(arena, plan, mount);
}

static bool is_shared_setting(const char *name)
{
	array_each(pattern, etc_names) {
		if (**pattern != *name)
			continue;
		size_t fixed = strcspn(*pattern, "*");
		if (strncmp(*pattern, name, fixed) == 0 && ((*pattern)[fixed] || !name[fixed]))
			return true;
	}
	return false;
}

static int plan_settings(struct arena *arena, struct plan *plan, struct error *err)
{
	scoped(dir) DIR *etc = opendir("/etc");

	if (!etc)
		return fail_errno(err, "cannot list /etc");
	for (struct dirent *entry; (entry = dir_next(etc));) {
		if (!is_shared_setting(entry->d_name))
			continue;
		const char *path = path_join(arena, "/etc", entry->d_name);

		if (entry->d_type == DT_LNK)
			share(arena, plan, path, &settings);
		else
			plan_mount(arena, plan,
				   (struct mount){ MOUNT_BIND, path, path,
						   .system_type = DTTOIF((mode_t)entry->d_type),
						   .rule = &settings });
	}
	array_each(path, etc_paths)
		share(arena, plan, *path, &settings);
	return 0;
}

static void plan_accounts(struct arena *arena, struct plan *plan, const char *user)
{
	/* Every other owner appears as the kernel's overflow id. */
	const char *passwd = arena_printf(arena,
					  "%s:x:%u:%u::" CAGE_HOME ":/bin/sh\n"
					  "nobody:x:65534:65534::/nonexistent:/bin/false\n",
					  user, geteuid(), getegid());
	const char *group = arena_printf(arena, "%s:x:%u:\nnogroup:x:65534:\n", user, getegid());

	plan_mount(arena, plan,
		   (struct mount){ MOUNT_TEXT, "/etc/passwd", passwd, .rule = &made_up });
	plan_mount(arena, plan,
		   (struct mount){ MOUNT_TEXT, "/etc/group", group, .rule = &made_up });
}

/*
 * Root owns the host-wide files of /proc, and an owner needs no capability to write to /proc/sys or
 * /proc/sysrq-trigger, or to change their modes for everyone.
 */
struct mount system_proc(void)
{
	return (struct mount){ MOUNT_PROC, "/proc", .writable = geteuid() != 0,
			       .rule = &processes };
}

static void plan_proc(struct arena *arena, struct plan *plan)
{
	bool is_root = geteuid() == 0;

	plan_mount(arena, plan, system_proc());
	list_add(arena, &plan->guards,
		 (struct guard){ GUARD_HIDE, "/proc/keys", .rule = &machine });
	array_each(path, root_proc_paths)
		if (is_root)
			list_add(arena, &plan->guards,
				 (struct guard){ GUARD_HIDE, *path, .rule = &machine });
}

static void plan_tmpfs(struct arena *arena, struct plan *plan, const char *path,
		       int share_of_memory)
{
	int64_t size = sysconf(_SC_PHYS_PAGES) / share_of_memory * sysconf(_SC_PAGESIZE);

	plan_mount(arena, plan,
		   (struct mount){ MOUNT_TMPFS, path, .size = size, .writable = true,
				   .rule = &temporary });
}

int system_plan(struct arena *arena, struct plan *plan, const char *user, struct error *err)
{
	array_each(name, top_names)
		share(arena, plan, path_join(arena, "/", *name), &programs);
	array_each(path, device_paths)
		plan_mount(arena, plan,
			   (struct mount){ MOUNT_BIND, *path, *path, .devices = true,
					   .system_type = S_IFCHR, .rule = &devices });
	array_each(mount, fixed_mounts)
		plan_mount(arena, plan, *mount);
	array_each(path, secret_paths)
		if (access(*path, F_OK) == 0)
			plan_guard(arena, plan,
				   (struct guard){ GUARD_HIDE, *path, .rule = &secret });
	plan_proc(arena, plan);
	plan_tmpfs(arena, plan, "/tmp", 4);
	plan_tmpfs(arena, plan, "/dev/shm", 8);
	plan_accounts(arena, plan, user);
	return plan_settings(arena, plan, err);
}

int64_t system_task_limit(void)
{
	struct rlimit tasks = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_NPROC, &tasks);
	return (int64_t)MIN(tasks.rlim_cur / 2, 4096);
}
