#include "shell/files/files.h"

#include <sys/param.h>

#include "base/scoped.h"
#include "base/units.h"
#include "codec/digest.h"
#include "shell/listing.h"

#define OBJECT(required, properties)                                                               \
	"{\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"path\"" required      \
	"],\"properties\":{\"path\":{\"type\":\"string\"}," properties "}}"
#define READING(...) OBJECT("", #__VA_ARGS__)
#define CHANGE(required, ...)                                                                      \
	OBJECT(required,                                                                           \
	       "\"preview\":{\"type\":\"boolean\"},\"expect\":{\"type\":\"string\"}," #__VA_ARGS__)
#define OPERATION(name, schema) (&(const struct operation){ #name, schema, name##_handle, NULL })

/* clang-format off */
const struct operation *const file_operations[] = {
	OPERATION(file_read, READING(
		"offset": { "type": "integer", "minimum": 1 },
		"limit": { "type": "integer", "minimum": 1 },
		"byteOffset": { "type": "integer", "minimum": 0 },
		"maxBytes": { "type": "integer", "minimum": 4, "maximum": 16777216 })),
	OPERATION(artifact_read, READING(
		"maxBytes": { "type": "integer", "minimum": 1, "maximum": 67108864 })),
	OPERATION(dir_list, LISTING_SCHEMA("[]",
		"path": { "type": "string" },
		"exclude": { "type": "array", "items": { "type": "string" } })),
	OPERATION(file_write, CHANGE(",\"text\"",
		"text": { "type": "string" })),
	OPERATION(file_edit, CHANGE(",\"old\",\"new\"",
		"old": { "type": "string" },
		"new": { "type": "string" },
		"all": { "type": "boolean" })),
	OPERATION(artifact_write, CHANGE(",\"contentRef\"",
		"contentRef": { "type": "string" })),
	OPERATION(file_move, CHANGE(",\"to\"",
		"to": { "type": "string" },
		"exclude": { "type": "array", "items": { "type": "string" } })),
	OPERATION(file_delete, CHANGE("",
		"recursive": { "type": "boolean" },
		"exclude": { "type": "array", "items": { "type": "string" } })),
	NULL,
};
/* clang-format on */

const char *files_shown(struct request *request, const char *path)
{
	return request_shown(&request->arena, request->charter, path);
}

int files_open(struct request *request, const char *path, int flags, struct stat *st,
	       struct error *err)
{
	scoped(fd) int fd = request_open(request, path, flags, err);

	if (fd < 0)
		return -1;
	if (fstat(fd, st) < 0)
		return request_fail(request, "open", path, err);
	if (S_ISDIR(st->st_mode))
		return fail(err, ERR_INVALID, "%s is a directory, not a file",
			    files_shown(request, path));
	return take_fd(&fd);
}

int files_load(struct request *request, const char *path, int fd, off_t size, size_t max,
	       struct buf *out, struct error *err)
{
	if (size > QUICK_BYTES)
		request_yield(request);
	for (size_t known = (size_t)size; known <= max; known = MAX(known, out->size)) {
		size_t step = known - out->size + 4096;
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buf_reserve(out, step), step));

		if (got < 0)
			return request_fail(request, "read", path, err);
		buf_commit(out, (size_t)got);
		if (got == 0)
			return 0;
	}
	return fail(err, ERR_LIMIT, "%s is larger than the limit of %s", files_shown(request, path),
		    size_format(&request->arena, (int64_t)max));
}

const char *files_content_ref(struct arena *arena, struct span content)
{
	return arena_printf(arena, "blob:%s", digest_of(content).hex);
}
