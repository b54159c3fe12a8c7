/* The rules that hold without any file. They are data here because every launch is judged. */
#include "policy/rule.h"

#define MATCH(...) .match = CONST_LIST(struct match, __VA_ARGS__)
#define ARGV(...) CONST_LIST(struct strings, __VA_ARGS__)
#define EXAMPLES(...) .examples = "[" #__VA_ARGS__ "]"

/* A word in which the name stands apart from other letters: "--context=eu-prod", not "product". */
#define NAMING(name) name "|" name "[!a-z]*|*[!a-z]" name "|*[!a-z]" name "[!a-z]*"

#define KUBECTL_CHANGES                                                                            \
	"annotate|apply|autoscale|cordon|create|delete|drain|edit|expose|label|patch|replace|"     \
	"restart|run|scale|set|taint|undo"

#define SENDING (CONTEXT_MESSAGE_SEND | CONTEXT_CHANNEL_SEND)

// clang-format off
static const struct policy_rule rules[] = {
	{
		.id = "browser-evidence",
		.decision = DECISION_BLOCK,
		.reason = "a browser action must leave an artifact as evidence",
		MATCH({ .contexts = CONTEXT_BROWSER_ACTION, .facts = FACT_NO_EVIDENCE }),
		EXAMPLES({ "context": "browser-action", "fact": "no-evidence", "expect": "block" },
			 { "context": "browser-action", "expect": "allow" }),
	},
	{
		.id = "cross-scope",
		.decision = DECISION_BLOCK,
		.reason = "it reaches for the data of another run or org",
		MATCH({ .facts = FACT_CROSS_SCOPE }),
		EXAMPLES({ "tool": "artifact_read", "fact": "cross-scope", "expect": "block" },
			 { "tool": "artifact_read", "expect": "no-match" }),
	},
	{
		.id = "high-risk-reply",
		.decision = DECISION_REQUIRE_EXPERT_APPROVAL,
		.reason = "an expert reads a high-risk reply before it is sent",
		MATCH({ .contexts = SENDING, .risks = RISKS_FROM(RISK_HIGH) }),
		EXAMPLES({ "context": "message-send", "risk": "high", "expect": "require_expert_approval" },
			 { "context": "channel-send", "risk": "medium", "expect": "no-match" }),
	},
	{
		.id = "integration-write",
		.decision = DECISION_REQUIRE_EXPERT_APPROVAL,
		.reason = "it changes data in another system",
		MATCH({ .contexts = CONTEXT_INTEGRATION_WRITE }),
		EXAMPLES({ "context": "integration-write", "expect": "require_expert_approval" },
			 { "context": "integration-read", "expect": "allow" }),
	},
	{
		.id = "new-integration",
		.decision = DECISION_OBSERVE,
		.reason = "its integration is on trial",
		MATCH({ .facts = FACT_NEW_INTEGRATION }),
		EXAMPLES({ "context": "integration-read", "fact": "new-integration", "expect": "observe" }),
	},
	{
		.id = "production-infrastructure",
		.decision = DECISION_REQUIRE_EXPERT_APPROVAL,
		.reason = "it may change production infrastructure",
		MATCH({ .argv = ARGV(WORDS("terraform|terragrunt|tofu", "apply|destroy"),
				     WORDS("pulumi", "destroy|down|up|update"),
				     WORDS("cdk", "deploy|destroy")) },
		      { .argv = ARGV(WORDS("kubectl|oc", KUBECTL_CHANGES),
				     WORDS("helm", "delete|install|rollback|uninstall|upgrade")),
			.argv_has = ARGV(WORDS(NAMING("prod")), WORDS(NAMING("production"))) }),
		EXAMPLES({ "argv": ["terraform", "-chdir=infra", "apply"], "expect": "require_expert_approval" },
			 { "argv": ["pulumi", "up", "--yes"], "expect": "require_expert_approval" },
			 { "argv": ["kubectl", "--context=eu-prod", "delete", "pod", "web"], "expect": "require_expert_approval" },
			 { "argv": ["helm", "upgrade", "web", ".", "-n", "production"], "expect": "require_expert_approval" },
			 { "argv": ["terraform", "plan", "-destroy"], "expect": "no-match" },
			 { "argv": ["kubectl", "get", "pods", "-n", "prod"], "expect": "no-match" },
			 { "argv": ["kubectl", "apply", "-f", "products.yaml"], "expect": "no-match" },
			 { "argv": ["npm", "install", "--production"], "expect": "no-match" }),
	},
	{
		.id = "raw-credential",
		.decision = DECISION_BLOCK,
		.reason = "it would show the value of a secret",
		MATCH({ .facts = FACT_RAW_CREDENTIAL }),
		EXAMPLES({ "context": "credential-access", "fact": "raw-credential", "expect": "block" },
			 { "context": "credential-access", "expect": "allow" }),
	},
	{
		.id = "unredacted-pii",
		.decision = DECISION_NONE,
		.reason = "what is exchanged with people and other systems may hold personal data",
		.masks_pii = true,
		MATCH({ .contexts = SENDING | CONTEXT_DATA_EXPORT | CONTEXT_INTEGRATION_READ |
				    CONTEXT_INTEGRATION_WRITE }),
		EXAMPLES({ "context": "data-export", "expect": "mask" },
			 { "tool": "file_read", "path": "README.md", "expect": "no-match" }),
	},
};
// clang-format on

const struct policy_rules builtin_rules = { rules, ARRAY_SIZE(rules) };

const struct digest builtin_digest = {
	"39a8e6766b8057e51203b6140da1304b725845537f9c5f833d1b1e955aa09caf"
};
