#include "cage/access.h"

#include "base/file.h"
#include "base/trail.h"

bool access_by_mode(const char *path, int wanted)
{
	struct stat st;

	if (stat(path, &st) < 0)
		return false;
	int shift = st.st_uid == geteuid()				? 6
		    : group_member(st.st_gid) || st.st_gid == getegid() ? 3
									: 0;
	return (st.st_mode >> shift) & (mode_t)wanted;
}

bool access_in_cage(const char *path, int wanted)
{
	scoped(arena) struct arena arena = { 0 };

	if (faccessat(AT_FDCWD, path, wanted, AT_EACCESS) < 0)
		return false;
	if (geteuid() != 0)
		return true;
	struct trail trail = trail_follow(&arena, path);
	list_each(step, &trail.steps)
		if (S_ISDIR(step->mode) && !access_by_mode(step->path, X_OK))
			return false;
	return access_by_mode(path, wanted);
}
