/* The tool that makes an input request. */
#include "tools/tools.h"

static int describe_question(struct call *call, struct error *err)
{
	call->summary = "ask a question";
	if (call->manifest->options.approve == APPROVE_DENY)
		return call_refuse(
			call, "unattended", err,
			"nobody is there to answer (--approve deny); decide for yourself, and say what you assumed");
	call->detail = json_get_text(call->arguments, "question");
	return 0;
}

static int finish_question(struct call *call, struct json_object *result __attribute__((unused)),
			   struct span answer, struct error *err __attribute__((unused)))
{
	reply_bytes(call, "answer", answer);
	call->outcome = "answered";
	return 0;
}

static const char ask_user_schema[] = SCHEMA({
	"type": "object",
	"properties": { "question": { "type": "string", "minLength": 1, "maxLength": 10000 } },
	"required": ["question"],
	"additionalProperties": false
});

const struct tool ask_user_tool = {
	.name = "ask_user",
	.title = "Ask the user",
	.description = "Puts a question to the person whom you work for, and waits for the answer.",
	.schema = ask_user_schema,
	.risk = RISK_LOW,
	.contexts = CONTEXT_TOOL_CALL,
	.traits = TOOL_READS_ONLY | TOOL_ASKS,
	.named_by = "ask_user",
	.describe = describe_question,
	.finish = finish_question,
};
