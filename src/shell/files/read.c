/* file_read, which pages through a file of any size, and artifact_read. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "shell/files/files.h"
#include "shell/lines.h"

enum {
	DEFAULT_PAGE = 256 << 10,
	SCAN_STEP = 128 << 10,
};

struct reader {
	struct request *request;
	const char *path;
	int fd;
	struct stat st;
	off_t at;
};

static int open_reader(struct request *request, struct reader *reader, struct error *err)
{
	*reader = (struct reader){ .request = request };
	if (request_path(request, json_get_text(request->args, "path"), REACH_READ, &reader->path,
			 err) < 0)
		return -1;
	return reader->fd = files_open(request, reader->path, O_RDONLY, &reader->st, err);
}

/* Appends at most size bytes from that position, and returns how many. */
static ssize_t read_at(struct reader *reader, off_t at, size_t size, struct buf *out,
		       struct error *err)
{
	ssize_t got = TEMP_FAILURE_RETRY(pread(reader->fd, buf_reserve(out, size), size, at));

	if (got < 0)
		return request_fail(reader->request, "read", reader->path, err);
	buf_commit(out, (size_t)got);
	return got;
}

/* A hole holds no newline. Its last byte is left to be read, as the sign of a line. */
static void skip_hole(struct reader *reader)
{
	off_t data = lseek(reader->fd, reader->at, SEEK_DATA);

	if (data < 0 && errno == ENXIO)
		data = reader->st.st_size;
	reader->at = MAX(reader->at, data - 1);
}

static int fail_past_end(struct reader *reader, int64_t offset, int64_t lines, struct error *err)
{
	struct request *request = reader->request;

	json_set_int(request->result, "lines", lines);
	return fail(err, ERR_INVALID,
		    "offset %" PRId64 " is past the end: %s has %" PRId64 " line%s%s", offset,
		    files_shown(request, reader->path), lines, lines == 1 ? "" : "s",
		    json_get_int(request->args, "byteOffset") ? " from that byteOffset" : "");
}

/* Moves to the first byte of that line, which must exist. */
static int seek_line(struct reader *reader, int64_t offset, struct error *err)
{
	scoped(buf) struct buf chunk = { 0 };
	size_t wanted = (size_t)offset - 1, passed = 0;
	bool is_in_line = false;

	for (size_t scanned = 0;; scanned += chunk.size) {
		if (scanned >= QUICK_BYTES)
			request_yield(reader->request);
		buf_cut(&chunk, 0);
		if (request_go_on(reader->request, err) < 0 ||
		    read_at(reader, reader->at, SCAN_STEP, &chunk, err) < 0)
			return -1;
		if (!chunk.size)
			return fail_past_end(reader, offset, (int64_t)passed + is_in_line, err);
		size_t before = lines_count(buf_span(&chunk));
		if (passed + before > wanted) {
			reader->at += (off_t)lines_size(buf_span(&chunk), wanted - passed);
			return 0;
		}
		is_in_line = chunk.data[chunk.size - 1] != '\n';
		passed += before - is_in_line;
		reader->at += (off_t)chunk.size;
		if (!chunk.data[chunk.size - 1])
			skip_hole(reader);
	}
}

/* Reads until there is a byte more than the page can hold, or the file ends. */
static int fill_page(struct reader *reader, size_t max, size_t limit, struct error *err)
{
	struct buf *body = &reader->request->body;
	size_t left = (size_t)MAX(reader->st.st_size - reader->at, 0);
	size_t step = limit ? MIN(left + 1, SCAN_STEP) : left + 1;

	if (MIN(left, max) > QUICK_BYTES)
		request_yield(reader->request);
	for (size_t newlines = 0; body->size <= max && newlines <= limit; step = SCAN_STEP) {
		size_t start = body->size, wanted = MIN(step, max + 1 - start);
		ssize_t got = read_at(reader, reader->at + (off_t)start, wanted, body, err);

		if (got < 0)
			return -1;
		if (got == 0 || ((size_t)got < wanted && body->size == left))
			break;
		if (limit)
			newlines +=
				newlines_count((struct span){ body->data + start, (size_t)got });
	}
	return 0;
}

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* At the end of a line if one fits, and never within a character. */
static size_t page_size(struct span text, size_t max, size_t limit)
{
	size_t size = limit ? lines_size(text, limit) : text.size;

	if (size <= max)
		return size;
	const char *newline = memrchr(text.data, '\n', max);
	if (newline)
		return (size_t)(newline - text.data) + 1;
	for (size_t back = 0; back < 4; back++)
		if (!is_continuation(text.data[max - back]))
			return max - back;
	return max;
}

int file_read_handle(struct request *request, struct error *err)
{
	struct json_object *args = request->args, *result = request->result;
	int64_t offset = json_get_int(args, "offset") ?: 1;
	size_t limit = (size_t)json_get_int(args, "limit");
	size_t max = (size_t)(json_get_int(args, "maxBytes") ?: DEFAULT_PAGE);
	struct reader reader;
	scoped(fd) int fd = open_reader(request, &reader, err);

	if (fd < 0)
		return -1;
	reader.at = json_get_int(args, "byteOffset");
	if (reader.at > reader.st.st_size)
		return fail(err, ERR_INVALID, "byteOffset is past the end: %s has %jd bytes",
			    files_shown(request, reader.path), (intmax_t)reader.st.st_size);
	if ((offset > 1 && seek_line(&reader, offset, err) < 0) ||
	    fill_page(&reader, max, limit, err) < 0)
		return -1;

	size_t size = page_size(buf_span(&request->body), max, limit);
	bool truncated = size < request->body.size;
	buf_cut(&request->body, size);
	int64_t lines = (int64_t)lines_count(buf_span(&request->body));
	json_set_text(result, "path", files_shown(request, reader.path));
	json_set_int(result, "size", reader.st.st_size);
	json_set_int(result, "byteOffset", reader.at);
	json_set_int(result, "lines", lines);
	json_set_bool(result, "truncated", truncated);
	if (truncated)
		json_set_int(result, "nextByteOffset", reader.at + (off_t)size);
	if (truncated && request->body.data[size - 1] == '\n')
		json_set_int(result, "nextOffset", offset + lines);
	return 0;
}

int artifact_read_handle(struct request *request, struct error *err)
{
	size_t max = (size_t)(json_get_int(request->args, "maxBytes") ?: BODY_MAX);
	struct reader reader;
	scoped(fd) int fd = open_reader(request, &reader, err);

	if (fd < 0 ||
	    files_load(request, reader.path, fd, reader.st.st_size, max, &request->body, err) < 0)
		return -1;
	json_set_text(request->result, "path", files_shown(request, reader.path));
	json_set_int(request->result, "size", (int64_t)request->body.size);
	json_set_text(request->result, "contentRef",
		      files_content_ref(&request->arena, buf_span(&request->body)));
	return 0;
}
