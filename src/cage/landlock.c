#include "cage/landlock.h"

#include <linux/landlock.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/list.h"
#include "base/units.h"

/* Newer than the headers that durward builds with. */
enum {
	FS_TRUNCATE = 1 << 14,
	FS_IOCTL_DEV = 1 << 15,
	FS_RESOLVE_UNIX = 1 << 16,
	SCOPE_ABSTRACT_UNIX_SOCKET = 1 << 0,
	SCOPE_SIGNAL = 1 << 1,
};

struct ruleset_attr {
	uint64_t handled_access_fs, handled_access_net, scoped;
};

enum {
	NEVER = LANDLOCK_CONNECT + 1
};

/* Ports are not handled: the network namespace holds nothing but the cage's own servers. */
static const struct {
	uint64_t bits;
	int abi;
	int least_grant;
	bool for_files; /* the others apply only to directories */
} rights[] = {
	{ LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE, 1, LANDLOCK_READ, true },
	{ LANDLOCK_ACCESS_FS_READ_DIR, 1, LANDLOCK_READ, false },
	{ LANDLOCK_ACCESS_FS_WRITE_FILE, 1, LANDLOCK_DEVICE, true },
	{ LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE, 1, LANDLOCK_WRITE,
	  false },
	{ LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG, 1, LANDLOCK_WRITE, false },
	{ LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO, 1, LANDLOCK_WRITE, false },
	{ LANDLOCK_ACCESS_FS_MAKE_SYM, 1, LANDLOCK_WRITE, false },
	{ LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK, 1, NEVER, false },
	{ LANDLOCK_ACCESS_FS_REFER, 2, LANDLOCK_WRITE, false },
	{ FS_TRUNCATE, 3, LANDLOCK_DEVICE, true },
	{ FS_IOCTL_DEV, 5, LANDLOCK_DEVICE, true },
	/* Asked only about sockets that were made outside the domain. */
	{ FS_RESOLVE_UNIX, LANDLOCK_ABI_SOCKETS, LANDLOCK_CONNECT, true },
};

static uint64_t rights_up_to(int abi, int grant, bool is_dir)
{
	uint64_t bits = 0;

	array_each(right, rights)
		if (right->abi <= abi && right->least_grant <= grant &&
		    (is_dir || right->for_files))
			bits |= right->bits;
	return bits;
}

int landlock_find_abi(int *abi, struct error *err)
{
	const char *cap_text = getenv("DURWARD_LANDLOCK_ABI");
	int64_t cap = INT16_MAX;

	*abi = (int)syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
	if (*abi < LANDLOCK_ABI_LEAST)
		return fail(err, ERR_UNSUPPORTED,
			    "Landlock is missing, switched off or too old on this kernel; durward "
			    "needs Linux 5.19 or later, with landlock in the lsm= boot parameter");
	if (cap_text && *cap_text && count_parse(cap_text, LANDLOCK_ABI_LEAST, cap, &cap, err) < 0)
		return fail_context(err, "DURWARD_LANDLOCK_ABI");
	if (cap < *abi)
		*abi = (int)cap;
	return 0;
}

int landlock_create(int abi, bool shares_sockets, struct landlock *out, struct error *err)
{
	struct ruleset_attr attr = { .handled_access_fs = rights_up_to(abi, NEVER, true) };

	if (abi >= LANDLOCK_ABI_SCOPES)
		attr.scoped = SCOPE_SIGNAL | (shares_sockets ? 0 : SCOPE_ABSTRACT_UNIX_SOCKET);
	out->abi = abi;
	out->ruleset = (int)syscall(SYS_landlock_create_ruleset, &attr, sizeof(attr), 0);
	return out->ruleset < 0 ? fail_errno(err, "cannot make a Landlock ruleset") : 0;
}

int landlock_allow(const struct landlock *landlock, int fd, enum landlock_grant grant,
		   struct error *err)
{
	struct landlock_path_beneath_attr rule = { .parent_fd = fd };
	struct stat st;

	if (fstat(fd, &st) < 0)
		return fail_errno(err, "cannot add a Landlock rule");
	rule.allowed_access = rights_up_to(landlock->abi, (int)grant, S_ISDIR(st.st_mode));
	if (syscall(SYS_landlock_add_rule, landlock->ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule,
		    0) < 0)
		return fail_errno(err, "cannot add a Landlock rule");
	return 0;
}

int landlock_enforce(const struct landlock *landlock, struct error *err)
{
	if (syscall(SYS_landlock_restrict_self, landlock->ruleset, 0) < 0)
		return fail_errno(err, "cannot enforce Landlock");
	return 0;
}
