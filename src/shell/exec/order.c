#include "shell/exec/order.h"

#include <inttypes.h>
#include <json-c/linkhash.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/quote.h"

enum {
	ARGUMENT_MAX = (128 << 10) - 1, /* the kernel's */
	ARGV_MAX = 1 << 20,
	OUTPUT_MAX = 64 << 20, /* what a frame's body may take */
};

static int read_argv(struct request *request, struct strings *argv, struct error *err)
{
	size_t total = 0;

	json_each(item, json_get(request->args, "argv")) {
		struct span word = json_as_span(item);

		if (!json_as_text(item))
			return fail(err, ERR_INVALID,
				    "argv[%zu] holds a NUL byte, which no argument can; use stdin",
				    argv->count);
		if (word.size > ARGUMENT_MAX)
			return fail(err, ERR_LIMIT,
				    "argv[%zu] is longer than %d bytes; use stdin or a file",
				    argv->count, ARGUMENT_MAX);
		if ((total += word.size + 1) > ARGV_MAX)
			return fail(err, ERR_LIMIT,
				    "argv is longer than %d bytes in all; use stdin or a file",
				    ARGV_MAX);
		list_add(&request->arena, argv, json_as_text(item));
	}
	return 0;
}

static int find_program(struct request *request, const char *name, const char **file,
			struct error *err)
{
	struct json_object *programs = request->charter->programs;
	scoped(buf) struct buf allowed = { 0 };

	if ((*file = json_get_text(programs, name))) {
		*file = path_unquote(&request->arena, *file);
		if (**file == '/')
			return 0;
		return fail(err, ERR_INVALID, "the manifest gives %s a path that is not absolute",
			    name);
	}
	json_object_object_foreach(programs, known, path) {
		(void)path;
		buf_printf(&allowed, "%s%s", allowed.size ? ", " : "", known);
	}
	error_set(err, ERR_REFUSED, "%.200s is not among the programs that may be run: %s", name,
		  allowed.size ? allowed.data : "there are none");
	return request_deny(request, "programs");
}

static int check_network(struct request *request, struct error *err)
{
	const char *asked = json_get_text(request->args, "network");

	if (!json_get(request->args, "network") ||
	    (asked && strcmp(asked, request->charter->network) == 0))
		return 0;
	error_set(err, ERR_REFUSED, "programs run with the network \"%s\", and with no other",
		  request->charter->network);
	return request_deny(request, "network");
}

static int find_directory(struct request *request, const char **directory, struct error *err)
{
	if (request_path(request, json_get_text(request->args, "cwd") ?: ".", REACH_READ, directory,
			 err) < 0)
		return -1;
	scoped(fd) int found = request_open(request, *directory, O_PATH | O_DIRECTORY, err);
	return found < 0 ? -1 : 0;
}

static int check(struct request *request, int64_t usual_timeout_ms, struct order *out,
		 struct error *err)
{
	int64_t most_ms = request->charter->timeout_max_ms;

	*out = (struct order){
		.input = json_get_span(request->args, "stdin"),
		.timeout_ms =
			json_get_int(request->args, "timeoutMs") ?: MIN(usual_timeout_ms, most_ms),
	};
	if (read_argv(request, &out->argv, err) < 0 ||
	    find_program(request, out->argv.items[0], &out->file, err) < 0 ||
	    check_network(request, err) < 0 || find_directory(request, &out->directory, err) < 0)
		return -1;
	if (out->timeout_ms > most_ms)
		return fail(err, ERR_LIMIT, "timeoutMs may be at most %" PRId64, most_ms);
	return 0;
}

int order_read(struct request *request, int64_t usual_timeout_ms, struct order *out,
	       struct error *err)
{
	if (check(request, usual_timeout_ms, out, err) == 0)
		return 0;
	const char *rule = json_get_text(request->result, "rule");
	if (rule) {
		struct json_object *payload = json_new_object();

		json_set_text(payload, "rule", rule);
		json_set_text(payload, "message", err->text);
		shell_emit(request->id, "sandbox.exec.denied", payload);
	}
	return -1;
}

size_t order_output_cap(const struct request *request)
{
	int64_t most = MIN(request->charter->output_max, OUTPUT_MAX);
	int64_t asked = json_get_int(request->args, "maxOutputBytes") ?: most;

	return (size_t)MIN(asked, most);
}
