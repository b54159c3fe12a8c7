#include "shell/search/tally.h"

/* A note with two texts follows its count: the first for one, and the second for more. */
static const struct note {
	const char *text, *plural;
} notes[OMIT_KINDS] = {
	[OMIT_EXCLUDED] = { "Policy left out some paths." },
	[OMIT_IGNORED] = { "Paths that .gitignore names were left out; set `ignored` to include them." },
	[OMIT_RULES] = { "ignore file was not obeyed: it is unreadable, too large or not a regular file.",
			 "ignore files were not obeyed: they are unreadable, too large or not regular files." },
	[OMIT_COSTLY_RULES] = { "Some paths were kept because the ignore rules are too costly to try on them." },
	[OMIT_UNREADABLE] = { "file or directory could not be read.",
			      "files or directories could not be read." },
	[OMIT_TOO_DEEP] = { "path was left out for being longer than 4095 bytes.",
			    "paths were left out for being longer than 4095 bytes." },
	[OMIT_KERNEL] = { "directory on procfs or sysfs was not entered.",
			  "directories on procfs or sysfs were not entered." },
	[OMIT_BINARY] = { "binary file was skipped.", "binary files were skipped." },
	[OMIT_LINE_PARTS] = { "Long lines are cut where they show [...]." },
	[OMIT_MALFORMED] = { "Bytes that are not UTF-8 are shown as \\xNN." },
};

bool tally_is_empty(const struct tally *tally)
{
	array_each(count, tally->counts)
		if (*count)
			return false;
	return true;
}

void tally_add(struct tally *total, const struct tally *part)
{
	for (size_t kind = 0; kind < OMIT_KINDS; kind++)
		total->counts[kind] += part->counts[kind];
}

void tally_note(const struct tally *tally, struct listing *listing)
{
	for (size_t kind = 0; kind < OMIT_KINDS; kind++) {
		const struct note *note = &notes[kind];
		size_t count = tally->counts[kind];

		if (!count || (kind == OMIT_IGNORED && (listing->count || listing->truncated)))
			continue;
		if (note->plural)
			listing_note(listing, "%zu %s", count,
				     count > 1 ? note->plural : note->text);
		else
			listing_note(listing, "%s", note->text);
	}
}
