#include "workspace/indexed.h"

#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "git/layout.h"
#include "workspace/names.h"

enum {
	NOTE_SUBMODULE = 'm',
	NOTE_SECRET = 'e',
};

/* For all the files of one index together. */
enum {
	NOTE_BYTES_MAX = 4 << 20,
};

struct reading {
	struct buf notes;
	size_t effort;
};

static void note_entry(void *context, const char *path, bool is_submodule)
{
	struct reading *reading = context;

	reading->effort++;
	if (reading->notes.size <= NOTE_BYTES_MAX &&
	    (is_submodule || name_is_secret(path_name(path))))
		memo_note(&reading->notes, is_submodule ? NOTE_SUBMODULE : NOTE_SECRET, path);
}

static struct span read_notes(struct arena *arena, struct memo *memo, const char *path,
			      enum git_hashes hashes, off_t *bytes)
{
	scoped(fd) int fd = open(path, O_PATH | O_CLOEXEC);
	struct reading fresh = { 0 };
	struct span notes = span_of("");
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 || (*bytes += st.st_size) > GIT_INDEX_MAX)
		return notes;
	/* A memo knows a file by its inode alone, so it keeps only the usual reading. */
	if (hashes == GIT_SHA1 && memo_find(memo, &st, &notes))
		return notes;
	git_index_visit_file(path, hashes, note_entry, &fresh);
	notes = (struct span){ buf_keep(arena, &fresh.notes), fresh.notes.size };
	release_buf(&fresh.notes);
	if (hashes == GIT_SHA1)
		memo_add(memo, fd, &st, notes, fresh.effort);
	return notes;
}

struct indexed indexed_read(struct arena *arena, struct survey *survey, const char *git_dir)
{
	struct strings files = git_index_files(arena, git_dir);
	enum git_hashes hashes = git_hashes_of(arena, git_dir);
	struct indexed indexed = { 0 };
	size_t noted = 0;
	off_t bytes = 0;

	list_each(file, &files) {
		struct span notes = read_notes(arena, &survey->memo, *file, hashes, &bytes);

		if (bytes > GIT_INDEX_MAX || (noted += notes.size) > NOTE_BYTES_MAX)
			return (struct indexed){ .is_unfit = true };
		note_each(note, notes) {
			indexed.is_unfit |= !note[1];
			list_add(arena,
				 *note == NOTE_SECRET ? &indexed.secrets : &indexed.submodules,
				 arena_strdup(arena, note + 1));
		}
		if (file == files.items)
			indexed.sure_secrets = indexed.secrets;
	}
	return indexed;
}

bool indexed_tracks(struct survey *survey, const char *path)
{
	scoped(arena) struct arena arena = { 0 };

	if (!name_is_secret(path_name(path)))
		return git_tracks(path);
	const char *top = git_top_of(&arena, path_parent(&arena, path));
	const char *git_dir = top ? git_dir_of(&arena, top) : NULL;
	if (!git_dir)
		return false;
	struct indexed indexed = indexed_read(&arena, survey, git_dir);
	return strings_have(&indexed.sure_secrets, path_below(top, path));
}
