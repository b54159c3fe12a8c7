/* Makes artifacts. The bytes are masked and stored first, so that the transaction is short. */
#pragma once

#include <sys/stat.h>

#include "control/ledger.h"
#include "control/mask.h"
#include "control/record.h"
#include "store/blobs.h"

#define KIND_OUTPUT "output"
#define KIND_FILE "file"
#define KIND_QUESTION "question"

/* An artifact on its way into the record. A zeroed one may be released. */
struct evidence {
	const char *kind, *label; /* the label is borrowed */
	bool binary;		  /* and so stored unaltered */
	struct json_object *metadata;
	struct masker masker;
	struct blob blob;
};

struct evidence evidence_start(struct store *store, const char *run_id,
			       const struct masking *masking);

/* Whether a file that starts so is to be stored unaltered. */
bool evidence_is_binary(struct span start);

int evidence_from_output(struct evidence *evidence, const struct output *output, struct error *err);

/* Reads no more than the size in st, however the file grows. */
int evidence_from_file(struct evidence *evidence, const char *label, int fd, const struct stat *st,
		       struct error *err);

/* Adds the artifact, and the event that announces it. */
int evidence_enter(struct evidence *evidence, struct ledger *ledger, struct origin origin,
		   struct error *err);

void release_evidence(struct evidence *evidence);
