#include "shell/operations.h"

#include <string.h>

#include "codec/schema.h"
#include "shell/charter.h"
#include "shell/exec/exec.h"
#include "shell/files/files.h"
#include "shell/search/search.h"

static const struct family {
	const struct operation *const *operations;
	bool runs_programs;
} families[] = {
	{ file_operations, false },
	{ search_operations, false },
	{ exec_operations, true },
};

static const char *const envelope_keys[] = { "id", "op", "bodyBytes" };

/* Handlers read these as C strings, which a NUL would cut short. */
static const char *const name_keys[] = { "op", "path", "to", "cwd", "glob" };

static struct admitted look_up(const char *name)
{
	array_each(family, families)
		for (const struct operation *const *each = family->operations; *each; each++)
			if (strcmp((*each)->name, name) == 0)
				return (struct admitted){ *each, NULL, family->runs_programs };
	return (struct admitted){ 0 };
}

static int probe(const struct operations *earlier, const struct operation *operation,
		 struct error *err)
{
	if (!operation)
		return fail(err, ERR_UNSUPPORTED, "this shell has no such operation");
	list_each(passed, earlier)
		if (passed->operation->probe == operation->probe)
			return 0;
	return operation->probe ? operation->probe(err) : 0;
}

struct json_object *operations_admit(struct arena *arena, const struct strings *names,
				     struct operations *out)
{
	struct json_object *answer = json_new_object();
	struct json_object *admitted = json_new_array(), *withheld = json_new_array();

	list_each(name, names) {
		struct admitted found = look_up(*name);
		struct error err;

		if (probe(out, found.operation, &err) < 0) {
			struct json_object *record = json_new_object();

			json_set_text(record, "op", *name);
			json_set_text(record, "reason", err.text);
			json_push(withheld, record);
			continue;
		}
		found.schema = schema_load(found.operation->schema);
		list_add(arena, out, found);
		json_push(admitted, json_text(*name));
	}
	json_set_int(answer, "protocol", SHELL_PROTOCOL);
	json_set(answer, "operations", admitted);
	json_set(answer, "withheld", withheld);
	return answer;
}

static const struct admitted *find(const struct operations *operations, struct request *request,
				   const char *name, struct error *err)
{
	list_each(admitted, operations)
		if (strcmp(admitted->operation->name, name) == 0)
			return admitted;
	error_set(err, ERR_REFUSED, "the manifest does not admit the operation %s", name);
	request_deny(request, "operations");
	if (look_up(name).runs_programs) {
		struct json_object *payload = json_new_object();

		json_set_text(payload, "rule", "operations");
		json_set_text(payload, "message", err->text);
		shell_emit(request->id, "sandbox.exec.denied", payload);
	}
	return NULL;
}

static int check_names(struct json_object *args, struct error *err)
{
	array_each(key, name_keys) {
		struct span name = json_get_span(args, *key);

		if (name.size && memchr(name.data, '\0', name.size))
			return fail(err, ERR_INVALID, "%s holds a NUL byte", *key);
	}
	if (!json_get_text(args, "op"))
		return fail(err, ERR_INVALID, "a request needs an op, which is a string");
	return 0;
}

const struct admitted *operations_match(const struct operations *operations,
					struct request *request, struct error *err)
{
	if (check_names(request->args, err) < 0)
		return NULL;
	const struct admitted *admitted =
		find(operations, request, json_get_text(request->args, "op"), err);
	if (!admitted)
		return NULL;
	array_each(key, envelope_keys)
		json_object_object_del(request->args, *key);
	return schema_check(admitted->schema, request->args, NULL, err) < 0 ? NULL : admitted;
}

void release_operations(struct operations *operations)
{
	list_each(admitted, operations)
		release_json(&admitted->schema);
}
