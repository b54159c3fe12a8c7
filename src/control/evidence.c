#include "control/evidence.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/scoped.h"
#include "control/presence.h"
#include "store/artifacts.h"

enum {
	PIECE_SIZE = 32 * 1024,
	SNIFF_SIZE = 8000, /* a NUL this early makes a file binary, as it does for git */
};

struct evidence evidence_start(struct store *store, const char *run_id,
			       const struct masking *masking)
{
	scoped(arena) struct arena arena = { 0 };

	return (struct evidence){
		.metadata = json_new_object(),
		.masker = { masking },
		.blob = blob_start(store, presence_name(&arena, run_id)),
	};
}

bool evidence_is_binary(struct span start)
{
	return memchr(start.data, '\0', MIN(start.size, SNIFF_SIZE));
}

static int add(struct evidence *evidence, struct span data, struct error *err)
{
	if (evidence->binary)
		return blob_add(&evidence->blob, data, err);
	for (size_t at = 0; at < data.size; at += PIECE_SIZE) {
		struct span piece = { data.data + at, MIN(data.size - at, PIECE_SIZE) };
		scoped(buf) struct buf masked = { 0 };

		masker_add(&evidence->masker, piece, &masked);
		if (blob_add(&evidence->blob, buf_span(&masked), err) < 0)
			return -1;
	}
	return 0;
}

static int seal(struct evidence *evidence, struct error *err)
{
	scoped(buf) struct buf masked = { 0 };

	masker_finish(&evidence->masker, &masked);
	json_set_int(evidence->metadata, "secretsMasked", evidence->masker.count);
	if (blob_add(&evidence->blob, buf_span(&masked), err) < 0)
		return -1;
	return blob_seal(&evidence->blob, err);
}

int evidence_from_output(struct evidence *evidence, const struct output *output, struct error *err)
{
	struct span head = output->head, tail = output->tail;
	scoped(buf) struct buf gap = { 0 };
	int64_t omitted = output->omitted;

	evidence->kind = KIND_OUTPUT;
	evidence->label = output->label;
	json_set_int(evidence->metadata, "originalBytes",
		     (int64_t)(head.size + tail.size) + omitted);
	if (omitted) {
		omitted += (int64_t)mask_widen_gap(&head, &tail);
		buf_printf(&gap, "%s[durward: %" PRId64 " bytes omitted]\n",
			   head.size && head.data[head.size - 1] != '\n' ? "\n" : "", omitted);
	}
	json_set_int(evidence->metadata, "omittedBytes", omitted);
	if (add(evidence, head, err) < 0 || add(evidence, buf_span(&gap), err) < 0 ||
	    add(evidence, tail, err) < 0)
		return -1;
	return seal(evidence, err);
}

int evidence_from_file(struct evidence *evidence, const char *label, int fd, const struct stat *st,
		       struct error *err)
{
	char piece[PIECE_SIZE];
	off_t done = 0;

	evidence->kind = KIND_FILE;
	evidence->label = label;
	while (done < st->st_size) {
		ssize_t got = read(fd, piece, (size_t)MIN(st->st_size - done, PIECE_SIZE));

		if (got < 0)
			return fail_errno(err, "cannot read %s", label);
		if (got == 0)
			break;
		if (!done)
			evidence->binary = evidence_is_binary((struct span){ piece, (size_t)got });
		if (add(evidence, (struct span){ piece, (size_t)got }, err) < 0)
			return -1;
		done += got;
	}
	json_set_int(evidence->metadata, "originalBytes", done);
	json_set_bool(evidence->metadata, "executable", st->st_mode & S_IXUSR);
	return seal(evidence, err);
}

int evidence_enter(struct evidence *evidence, struct ledger *ledger, struct origin origin,
		   struct error *err)
{
	scoped(json) struct json_object *label =
		json_text(mask_text(&ledger->arena, evidence->masker.masking, evidence->label));
	struct id id = id_new("art");
	struct artifact artifact = {
		.id = id.text,
		.run_id = ledger->run.id,
		.seq = ledger->run.head_seq + 1,
		.kind = evidence->kind,
		.label = json_object_get_string(label),
		.hash = evidence->blob.digest.hex,
		.size = evidence->blob.size,
		.redaction = evidence->binary ? "unmasked" : "masked",
		.metadata = json_encode(evidence->metadata).data,
		.created_at = clock_wall_ms(),
	};
	scoped(json) struct json_object *payload = table_json(&artifact_table, &artifact);

	if (blob_keep(&evidence->blob, err) < 0 ||
	    table_insert(ledger->store, &artifact_table, &artifact, err) < 0)
		return -1;
	return ledger_append(ledger, origin, "artifact.created", payload, err);
}

void release_evidence(struct evidence *evidence)
{
	release_json(&evidence->metadata);
	release_masker(&evidence->masker);
	release_blob(&evidence->blob);
}
