#include "store/artifacts.h"

#include <stdio.h>
#include <string.h>

#include "base/scoped.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/story.h"
#include "store/blobs.h"

static void print_line(enum tone tone, const char *id, const char *kind, const char *size,
		       const char *redaction, const char *label)
{
	page_cell(tone, id, 20);
	page_cell(tone, kind, 6);
	page_cell(tone, size, 10);
	page_cell(tone, redaction, 9);
	page_put(tone, label);
	putchar('\n');
}

static void print_table(struct arena *arena, const struct artifacts *artifacts)
{
	if (!artifacts->count) {
		puts("This run has no artifacts.");
		return;
	}
	print_line(TONE_FAINT, "ARTIFACT", "KIND", "SIZE", "REDACTION", "LABEL");
	list_each(artifact, artifacts)
		print_line(TONE_PLAIN, artifact->id, artifact->kind,
			   size_format(arena, artifact->size), artifact->redaction,
			   artifact->label);
}

/* By id first: labels are an agent's choice, and one may look like another artifact's id. */
static int choose(const struct run *run, const struct artifacts *artifacts, const char *name,
		  const struct artifact **out, struct error *err)
{
	size_t labelled = 0;

	list_each(artifact, artifacts) {
		if (strcmp(artifact->id, name) == 0) {
			*out = artifact;
			return 0;
		}
		if (strcmp(artifact->label, name) == 0) {
			*out = artifact;
			labelled++;
		}
	}
	if (labelled > 1)
		return fail(
			err, ERR_INVALID,
			"%zu artifacts are labelled '%s'; give an id from 'durward artifacts %s'",
			labelled, name, run->id);
	if (!labelled)
		return fail(err, ERR_NOT_FOUND,
			    "there is no artifact '%s'; see 'durward artifacts %s'", name, run->id);
	return 0;
}

static int write_exactly(void *context __attribute__((unused)), struct span piece,
			 struct error *err)
{
	if (fwrite(piece.data, 1, piece.size, stdout) < piece.size)
		return fail_errno(err, "cannot write to standard output");
	return 0;
}

/* Escapes what is pending, but for the last few bytes if more is to come. */
static int write_pending(struct buf *pending, bool more, struct error *err)
{
	scoped(buf) struct buf visible = { 0 };
	struct span rest = buf_span(pending);
	size_t spare = more ? 4 : 0; /* the longest character, which a piece's end may divide */

	for (size_t size; rest.size > spare;
	     rest = (struct span){ rest.data + size, rest.size - size }) {
		unsigned code;

		size = utf8_next(rest, &code);
		size += !size;
		if (!text_starts(rest.data, "\r\n"))
			text_escape(&visible, (struct span){ rest.data, size }, "\n\t");
	}
	buf_drop(pending, pending->size - rest.size);
	return write_exactly(NULL, buf_span(&visible), err);
}

static int write_escaped(void *pending, struct span piece, struct error *err)
{
	buf_add(pending, piece.data, piece.size);
	return write_pending(pending, true, err);
}

static int print_bytes(struct store *store, const struct artifact *artifact, struct error *err)
{
	scoped(buf) struct buf pending = { 0 };
	struct blob_reader reader = { page_is_terminal() ? write_escaped : write_exactly,
				      &pending };

	/* Checked first, so that a pipe never gets altered bytes. */
	if (blob_read(store, artifact->hash, (struct blob_reader){ 0 }, err) < 0)
		return fail_context(err, "artifact %s is damaged", artifact->id);
	if (blob_read(store, artifact->hash, reader, err) < 0)
		return -1;
	return write_pending(&pending, false, err);
}

static int print_artifacts(struct arena *arena, const struct args *args, struct error *err)
{
	const char *name = args->operands.count > 1 ? args->operands.items[1] : NULL;
	const struct artifact *chosen = NULL;
	scoped(store) struct store *store = NULL;
	struct artifacts artifacts;
	struct run run;

	if (story_open(arena, args->operands.items[0], &store, &run, err) < 0 ||
	    artifacts_list(store, arena, run.id, &artifacts, err) < 0 ||
	    (name && choose(&run, &artifacts, name, &chosen, err) < 0))
		return -1;
	if (args_value(args, "json")) {
		list_each(artifact, &artifacts)
			if (!chosen || artifact == chosen)
				page_json(table_json(&artifact_table, artifact));
		return 0;
	}
	if (chosen)
		return print_bytes(store, chosen, err);
	print_table(arena, &artifacts);
	return 0;
}

const struct command artifacts_command = {
	.name = "artifacts",
	.operands = "RUN [ARTIFACT]",
	.summary = "list what a run left as evidence, or print one",
	.description =
		"Lists a run's artifacts: its output, and the files that it left in /artifacts. Given an artifact's id or label, prints its bytes: exactly to a pipe or a file, and with control characters escaped on a terminal.",
	.least_operands = 1,
	.most_operands = 2,
	.flags = (const struct flag[]){ JSON_FLAG, { 0 } },
	.examples =
		(const struct example[]){
			{ "durward artifacts last", "list the newest run's artifacts" },
			{ "durward artifacts last report.pdf > report.pdf", "save one of them" },
			{ 0 },
		},
	.act = print_artifacts,
};
