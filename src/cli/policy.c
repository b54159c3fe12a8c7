#include <stdio.h>
#include <string.h>

#include "base/scoped.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/story.h"
#include "cli/verb.h"

static int read_rules(struct arena *arena, const struct args *args, struct options *options,
		      struct error *err)
{
	struct strings files = { 0 };

	list_each(given, &args->flags)
		if (strcmp(given->flag->name, "policy") == 0)
			list_add(arena, &files, given->value);
	list_each(file, &args->operands)
		list_add(arena, &files, *file);
	if (options_read(arena, args, options, err) < 0)
		return -1;
	options_know_tools(arena, options);
	return options_add_policies(arena, &files, options, err);
}

static size_t count_failures(const struct trials *trials)
{
	size_t count = 0;

	list_each(trial, trials)
		count += trial->failure != NULL;
	return count;
}

static void print_json(const struct trials *trials, const struct policy *policy)
{
	struct json_object *object = json_new_object(), *failures = json_new_array();

	list_each(trial, trials) {
		if (!trial->failure)
			continue;
		struct json_object *failure = json_new_object();

		json_set_text(failure, "where", trial->origin);
		json_set_text(failure, "rule", trial->rule);
		json_set_text(failure, "message", trial->failure);
		json_push(failures, failure);
	}
	json_set_bool(object, "ok", !json_count(failures));
	json_set_text(object, "policyHash", policy_digest(policy).hex);
	json_set_int(object, "rules", (int64_t)trials->rule_count);
	json_set_int(object, "examples", (int64_t)trials->count);
	json_set(object, "failures", failures);
	page_json(object);
}

static void print_text(struct arena *arena, const struct trials *trials)
{
	size_t failed = count_failures(trials);

	list_each(trial, trials) {
		if (!trial->failure)
			continue;
		page_put(TONE_BAD, arena_printf(arena, "%s: rule %s: %s", trial->origin,
						trial->rule, trial->failure));
		putchar('\n');
	}
	printf("Checked %s and %s: ", page_count(arena, (int64_t)trials->rule_count, "rule"),
	       page_count(arena, (int64_t)trials->count, "example"));
	if (failed)
		printf("%zu failed.\n", failed);
	else
		puts("no mistakes.");
}

static int check(struct arena *arena, const struct args *args, struct error *err)
{
	scoped(options) struct options options = { 0 };
	struct trials trials = { 0 };

	if (read_rules(arena, args, &options, err) < 0)
		return -1;
	struct action like = { .role = options.role_name, .org = options.org ?: "default" };
	enum risk ceiling = options.approve == APPROVE_ALL ? RISK_DESTRUCTIVE : options.ceiling;

	if (policy_try(options.policy, &like, ceiling, &trials, err) < 0)
		return -1;
	if (args_value(args, "json"))
		print_json(&trials, options.policy);
	else
		print_text(arena, &trials);
	return count_failures(&trials) ? 1 : 0;
}

static int show(struct arena *arena, const struct args *args, struct error *err)
{
	scoped(options) struct options options = { 0 };

	if (read_rules(arena, args, &options, err) < 0)
		return -1;
	options_print(args, policy_export(options.policy));
	return 0;
}

static int policy(struct arena *arena, const struct args *args, struct error *err)
{
	static const struct verb verbs[] = {
		{ "check", "[FILE...]", 0, SIZE_MAX, check },
		{ "show", "[FILE...]", 0, SIZE_MAX, show },
		{ 0 },
	};

	return verb_dispatch(arena, "policy", verbs, args, err);
}

const struct command policy_command = {
	.name = "policy",
	.operands = "check|show [FILE...]",
	.summary = "check a policy, or print the rules in force",
	.description =
		"'check' reads the files, and a role's rules, as a run would, and then tries each rule's examples against all of them. With no rules of yours it tries the built-in ones. It exits with 1 if an example fails, and with 125 if a file has a mistake. 'show' prints every rule that would be in force, as YAML that can be used as a policy.",
	.least_operands = 1,
	.most_operands = SIZE_MAX,
	.flags =
		(const struct flag[]){
			{ "role", "NAME|FILE", "take rules and the risk ceiling from a role" },
			{ "policy", "FILE", "the same as naming the file" },
			JSON_FLAG,
			{ 0 },
		},
	.examples =
		(const struct example[]){
			{ "durward policy check team.yaml", "find mistakes, and try the examples" },
			{ "durward policy check --role builder", "do the same for a role" },
			{ "durward policy show > policy.yaml",
			  "start a policy from the built-in rules" },
			{ 0 },
		},
	.act = policy,
};
