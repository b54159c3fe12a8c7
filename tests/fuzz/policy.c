/* A mistake names its line. A policy that loads can be tried, and its export is the same policy. */
#include "fuzz.h"

#include <ctype.h>

#include "base/text.h"
#include "policy/policy.h"

static int load(struct arena *arena, struct span text, struct policy **out, struct error *err)
{
	scoped(document) struct document document = { 0 };
	struct known_tools tools = { 0 };

	list_add(arena, &tools,
		 (struct known_tool){ "file_write", CONTEXT_TOOL_CALL | CONTEXT_ARTIFACT_WRITE,
				      RISK_MEDIUM, strings_split(arena, "path text", ' '), true });
	list_add(arena, &tools,
		 (struct known_tool){ "run", CONTEXT_TOOL_CALL | CONTEXT_EXEC_ARGV, RISK_HIGH,
				      strings_split(arena, "argv timeoutMs", ' '), true });
	*out = policy_new(arena);
	policy_know_tools(*out, tools);
	return yaml_decode(arena, "f", text, &document, err) < 0
		       ? -1
		       : policy_add(*out, &document, "", err);
}

static void fuzz(struct arena *arena, struct span input)
{
	const struct action like = { .role = "r", .org = "o", .workspace = "/w", .home = "/h" };
	scoped(policy) struct policy *policy = NULL, *again = NULL;
	scoped(json) struct json_object *exported = NULL;
	scoped(buf) struct buf text = { 0 };
	struct trials trials = { 0 };
	struct error err;

	if (load(arena, input, &policy, &err) < 0) {
		assert(text_starts(err.text, "f:") && isdigit((unsigned char)err.text[2]));
		return;
	}
	policy_try(policy, &like, RISK_LOW, &trials, &err);
	exported = policy_export(policy);
	yaml_encode(&text, exported);
	assert(load(arena, buf_span(&text), &again, &err) == 0);
	assert(strcmp(policy_digest(policy).hex, policy_digest(again).hex) == 0);
}
