#include "base/glob.h"
#include "policy_fixture.h"

/* Which rules act on something: those that tighten and those that allow, one kind, or neither. */
enum reach {
	NEITHER,
	STRICT_ONLY,
	BOTH,
};

static bool acts(const char *decision, const char *clauses, struct action action)
{
	load(arena_printf(&arena, "rules: [{id: r, reason: x, decision: %s, %s}]", decision,
			  clauses));
	return strcmp(judge(action, RISK_LOW).rule, "r") == 0;
}

static enum reach reach_of(const char *clauses, struct action action)
{
	bool blocks = acts("block", clauses, action), allows = acts("allow", clauses, action);

	assert_true(blocks || !allows);
	return (enum reach)(blocks + allows);
}

/* Also that `unless` turns it round, and leaves what is in doubt on the safe side. */
static void assert_reach(const char *match, struct action action, enum reach expected)
{
	const char *risk = strstr(match, "path:") ? ", risk-at-least: low" : "";

	if (reach_of(arena_printf(&arena, "match: {%s%s}", match, risk), action) != expected)
		assert_string_equal(match, "a match of another reach");
	assert_int_equal(reach_of(arena_printf(&arena, "unless: {%s}", match), action),
			 BOTH - expected);
}

#define assert_ruling(action, ceiling, expected, id)                                               \
	do {                                                                                       \
		assert_string_equal(judge(action, ceiling).rule, id);                              \
		assert_int_equal(judge(action, ceiling).decision, DECISION_##expected);            \
	} while (0)

TEST(where_no_rule_decides_the_ceiling_does)
{
	start();
	assert_ruling(call("file_read", "/w/a"), RISK_LOW, ALLOW, RULE_CEILING);
	assert_ruling(call("run", "make"), RISK_MEDIUM, REQUIRE_EXPERT_APPROVAL, RULE_CEILING);
	assert_ruling(call("run", "make"), RISK_HIGH, ALLOW, RULE_CEILING);
}

TEST(the_strictest_rule_wins_and_an_allow_passes_the_ceiling)
{
	load("rules:\n"
	     "- {id: a, reason: x, decision: allow, match: {argv: [git]}}\n"
	     "- {id: b, reason: x, decision: require_expert_approval, match: {argv: [git, push]}}\n"
	     "- {id: c, reason: x, decision: require_client_approval, match: {argv-has: [main]}}\n"
	     "- {id: d, reason: It is final., decision: block, match: {argv-has: [-f]}}\n");
	assert_ruling(call("run", "git log"), RISK_LOW, ALLOW, "a");
	assert_ruling(call("run", "git push"), RISK_HIGH, REQUIRE_EXPERT_APPROVAL, "b");
	assert_ruling(call("run", "git push o main"), RISK_HIGH, REQUIRE_CLIENT_APPROVAL, "c");
	assert_ruling(call("run", "git push -f o main"), RISK_HIGH, BLOCK, "d");
	assert_string_equal(judge(call("run", "rm -f"), RISK_LOW).reason, "It is final");
}

TEST(an_observing_rule_notes_what_it_would_do_and_does_nothing)
{
	load("mode: observe\n"
	     "rules:\n"
	     "- {id: a, reason: x, decision: allow, match: {tool: run}}\n"
	     "- {id: b, reason: x, decision: block, mask: pii, match: {argv: [rm]}}\n"
	     "- {id: c, reason: x, decision: block, mode: enforce, match: {argv: [dd]}}\n");
	assert_ruling(call("run", "rm"), RISK_LOW, REQUIRE_EXPERT_APPROVAL, RULE_CEILING);
	assert_ruling(call("run", "rm"), RISK_HIGH, OBSERVE, "b");
	assert_ruling(call("run", "dd"), RISK_HIGH, BLOCK, "c");
	struct ruling ruling = judge(call("run", "rm"), RISK_LOW);

	assert_int_equal(ruling.observations.count, 2);
	assert_int_equal(ruling.observations.items[0].would, DECISION_ALLOW);
	assert_string_equal(ruling.observations.items[1].rule, "b");
	assert_int_equal(ruling.observations.items[1].would, DECISION_BLOCK);
	assert_false(ruling.masks_pii);
}

TEST(a_rule_that_only_masks_decides_nothing)
{
	load("rules: [{id: m, reason: x, mask: pii, match: {path: customers}}]");
	assert_ruling(call("file_write", "/w/customers/a"), RISK_LOW, REQUIRE_EXPERT_APPROVAL,
		      RULE_CEILING);
	assert_ruling(call("file_read", "/w/customers/a"), RISK_LOW, ALLOW, RULE_CEILING);
	assert_true(judge(call("file_read", "/w/customers/a"), RISK_LOW).masks_pii);
	assert_false(judge(call("file_read", "/w/a"), RISK_LOW).masks_pii);
}

TEST(every_key_of_a_match_must_hold_and_any_entry_of_a_list_will_do)
{
	struct action write = call("file_write", "/w/a");

	write.facts = FACT_NO_EVIDENCE;
	assert_reach("tool: file_*", write, BOTH);
	assert_reach("tool: [run, file_write], role: build*, org: [acme, b]", write, BOTH);
	assert_reach("tool: file_write, org: other", write, NEITHER);
	assert_reach("role: build", write, NEITHER);
	assert_reach("context: [artifact-write, exec-argv]", write, BOTH);
	assert_reach("context: artifact-read", write, NEITHER);
	assert_reach("risk: [low, high]", write, NEITHER);
	assert_reach("risk-at-least: medium", write, BOTH);
	assert_reach("risk-at-least: high", write, NEITHER);
	assert_reach("fact: no-evidence", write, BOTH);
	assert_reach("fact: cross-scope", write, NEITHER);
	assert_int_equal(reach_of("match: [{tool: run}, {org: acme}]", write), BOTH);
}

TEST(paths_match_as_in_gitignore)
{
	assert_reach("path: '*.pem'", call("file_read", "/w/deep/.a.pem"), BOTH);
	assert_reach("path: '*.pem'", call("file_read", "/elsewhere/a.pem"), NEITHER);
	assert_reach("path: keys/", call("file_read", "/w/a/keys/b/c"), BOTH);
	assert_reach("path: src/gen", call("file_read", "/w/a/src/gen"), NEITHER);
	assert_reach("path: [/etc, ~/.aws]", call("file_read", "/h/.aws/config"), BOTH);
	assert_reach("path: '**'", call("run", "make"), NEITHER);
}

TEST(of_several_paths_one_is_enough_to_tighten_and_all_are_needed_to_allow)
{
	assert_reach("path: src/**", call("file_move", "/w/src/a /w/b"), STRICT_ONLY);
	assert_reach("path: src/**", call("file_move", "/w/b /w/src/a"), STRICT_ONLY);
	assert_reach("path: [./src, ./b]", call("file_move", "/w/src/a /w/b"), BOTH);
	assert_int_equal(reach_of("match: {tool: file_*, path: ./src}, unless: {path: src/gen}",
				  call("file_move", "/w/src/gen/a /w/b")),
			 NEITHER);
}

TEST(moving_a_tree_meets_the_rules_on_what_may_lie_in_it)
{
	assert_reach("path: src/keys", call("file_move", "/w/src /w/src"), STRICT_ONLY);
	assert_reach("path: src/keys", call("file_move", "/w/doc /w/lib"), NEITHER);
	assert_reach("path: src/keys", call("file_write", "/w/src"), NEITHER);
}

TEST(argv_is_a_prefix_to_allow_and_may_have_gaps_to_tighten)
{
	assert_reach("argv: [git, push]", call("run", "/usr/bin/git push origin"), BOTH);
	assert_reach("argv: [git, push]", call("run", "git -C x push"), STRICT_ONLY);
	assert_reach("argv: [git, push]", call("run", "git"), NEITHER);
	assert_reach("argv: [git, push]", call("run", "git pushed"), NEITHER);
	assert_reach("argv: [git, push]", call("run", "echo git push"), NEITHER);
	assert_reach("argv: [[ls], [python*, -m|-c]]", call("run", "python3 -c 1"), BOTH);
	assert_reach("argv: [grep, 'a\\|b']", call("run", "grep a|b"), BOTH);
	assert_reach("argv: [grep, 'a\\|b']", call("run", "grep b"), NEITHER);
}

TEST(argv_has_finds_words_in_order_anywhere)
{
	const char *rule = "match: {argv-has: [git, push]}";

	assert_true(acts("block", rule, call("run", "env A=1 /bin/git -C x push")));
	assert_false(acts("block", rule, call("run", "echo push git")));
}

TEST(hosts_match_by_whole_labels_in_any_spelling)
{
	static const struct {
		const char *pattern, *host;
		enum reach reach;
	} cases[] = {
		{ "Example.com", "EXAMPLE.COM.:443", BOTH },
		{ "example.com", "a.example.com", NEITHER },
		{ "*.example.com", "a.b.example.com", BOTH },
		{ "*.example.com", "example.com", NEITHER },
		{ "*.example.com", "badexample.com", NEITHER },
		{ "*.example.com", "a.example.com.test", NEITHER },
		{ "*.example.com", "a.test/.example.com", STRICT_ONLY },
		{ "example.com:443", "example.com:80", NEITHER },
		{ "example.com:443", "example.com", STRICT_ONLY },
		{ "*:22", "[::1]:22", BOTH },
		{ "[::1]", "[0:0::1]:80", BOTH },
		{ "127.0.0.1", "0x7f.1", BOTH },
		{ "127.0.0.1", "[::ffff:127.0.0.1]", BOTH },
		{ "*", "", STRICT_ONLY },
		{ "*", NULL, NEITHER },
	};

	array_each(each, cases)
		assert_reach(arena_printf(&arena, "host: '%s'", each->pattern),
			     (struct action){ .host = each->host }, each->reach);
}

static void assert_argument(const char *tests, const char *json, enum reach expected)
{
	scoped(json) struct json_object *arguments = NULL;
	struct action action = call("refund", "");

	assert_int_equal(json_decode(span_of(json), &arguments, &err), 0);
	action.arguments = arguments;
	assert_reach(arena_printf(&arena, "arguments: {%s}", tests), action, expected);
}

TEST(arguments_match_by_value_glob_regex_and_range)
{
	assert_argument("x: abc", "{\"x\": \"abc\"}", BOTH);
	assert_argument("x: abc", "{\"x\": \"abcd\"}", NEITHER);
	assert_argument("x: abc", "{}", NEITHER);
	assert_argument("x: 5", "{\"x\": 5.0}", BOTH);
	assert_argument("x: false", "{\"x\": false}", BOTH);
	assert_argument("x: {glob: 'a*'}", "{\"x\": \"a/b\"}", BOTH);
	assert_argument("x: {regex: '^b.$'}", "{\"x\": \"bé\"}", BOTH);
	assert_argument("x: {regex: '^b$'}", "{\"x\": \"b\\n\"}", NEITHER);
	assert_argument("order.sum: {min: 1, max: 9.5}", "{\"order\": {\"sum\": 9.5}}", BOTH);
	assert_argument("order.sum: {min: 1, max: 9.5}", "{\"order\": {\"sum\": 10}}", NEITHER);
	assert_argument("x: {max: 9007199254740992}", "{\"x\": 9007199254740993}", NEITHER);
	assert_argument("x: 1, order: 2", "{\"x\": 1, \"order\": 3}", NEITHER);
}

TEST(an_argument_that_cannot_be_told_tightens_and_never_allows)
{
	assert_argument("x: {min: 100}", "{\"x\": \"5\"}", STRICT_ONLY);
	assert_argument("x: true", "{\"x\": \"true\"}", STRICT_ONLY);
	assert_argument("x: {regex: a}", "{\"x\": {}}", STRICT_ONLY);
	assert_argument("x: a", "{\"x\": \"a\\u0000b\"}", STRICT_ONLY);
	assert_argument("x: {glob: '*b'}", "{\"x\": \"a\\u0000b\"}", STRICT_ONLY);
	assert_argument("x.n: 1", "{\"x\": [{\"n\": 2}, {\"n\": 1}]}", STRICT_ONLY);
	assert_argument("x.n: 1", "{\"x\": [{\"n\": 1}, {\"n\": 1}]}", BOTH);
	assert_argument("x: 1", "{\"x\": []}", NEITHER);
}

static const char *repeated(size_t count, const char *end)
{
	char *run = memset(arena_alloc(&arena, count + 1), 'a', count);

	return arena_printf(&arena, "{\"x\": \"%s%s\"}", run, end);
}

TEST(a_regex_that_runs_away_is_cut_short_and_never_allows)
{
	assert_argument("x: {regex: '^(a+)+$'}", repeated(60, "!"), STRICT_ONLY);
	assert_argument("x: {regex: '\\w+[@#]'}", repeated(1 << 20, ""), STRICT_ONLY);
	assert_argument("x: {regex: 'AKIA\\w+'}", repeated(1 << 20, ""), NEITHER);
	assert_argument("x: {regex: 'AKIA\\w+'}", repeated(1 << 20, "AKIA1"), BOTH);
}

static bool is_fenced(const char *from, const char *path)
{
	struct action search = call("search", from);
	struct strings fences = policy_fences(&arena, policy, &search);

	list_each(fence, &fences)
		if (glob_covers(*fence, path))
			return true;
	return false;
}

TEST(a_search_is_fenced_off_from_what_it_could_not_name)
{
	load("rules:\n"
	     "- {id: a, reason: x, decision: block, match: {path: '*.pem'}, unless: {path: ./t}}\n"
	     "- {id: b, reason: x, decision: require_client_approval, match: {path: ./held}}\n"
	     "- {id: c, reason: x, decision: block, match: {path: c, tool: file_write}}\n"
	     "- {id: d, reason: x, decision: block, match: {path: d}, mode: observe}\n"
	     "- {id: e, reason: x, decision: allow, match: {path: e, tool: search}}\n");
	assert_true(is_fenced("/w", "/w/src/a.pem"));
	assert_false(is_fenced("/w/t", "/w/t/a.pem"));
	assert_true(is_fenced("/w", "/w/held/a"));
	assert_false(is_fenced("/w/held", "/w/held/a"));
	assert_false(is_fenced("/w", "/w/c") || is_fenced("/w", "/w/d") || is_fenced("/w", "/w/e"));
}

TEST(the_built_in_rules_pass_their_examples)
{
	struct trials trials = { 0 };

	start();
	assert_int_equal(policy_try(policy, &(struct action){ 0 }, RISK_LOW, &trials, &err), 0);
	assert_int_equal(trials.rule_count, 8);
	assert_true(trials.count > 16);
	list_each(trial, &trials)
		assert_string_equal(trial->failure ?: "", "");
}

TEST(the_built_in_digest_is_that_of_the_same_rules_in_a_file)
{
	scoped(buf) struct buf text = { 0 };

	start();
	assert_null(policy_describe(policy));
	struct digest built_in = policy_digest(policy);
	scoped(json) struct json_object *rules = policy_export(policy);

	yaml_encode(&text, rules);
	load(text.data);
	assert_string_equal(policy_digest(policy).hex, built_in.hex);
}

TEST(a_rule_replaces_a_built_in_one_but_not_another_of_the_users)
{
	const char *text = "rules: [{id: production-infrastructure, reason: x, decision: block,\n"
			   "         match: {argv: [ansible]}}]";

	start();
	assert_ruling(call("run", "tofu apply"), RISK_HIGH, REQUIRE_EXPERT_APPROVAL,
		      "production-infrastructure");
	load(text);
	assert_ruling(call("run", "tofu apply"), RISK_HIGH, ALLOW, RULE_CEILING);
	assert_ruling(call("run", "ansible"), RISK_HIGH, BLOCK, "production-infrastructure");
	assert_int_equal(add("q.yaml", text), -1);
	assert_string_equal(
		err.text,
		"q.yaml:1: the id 'production-infrastructure' is already used, at p.yaml:1");
}

static struct digest digest_with(const char *clauses)
{
	load(arena_printf(&arena, "rules: [{id: r, reason: x, decision: block, %s}]", clauses));
	return policy_digest(policy);
}

TEST(the_digest_follows_meaning_and_not_layout)
{
	struct digest first = digest_with("match: {path: [a, b], risk-at-least: medium}");

	assert_string_equal(
		digest_with("match: [{risk: [high, medium, destructive], path: [b, a]}]").hex,
		first.hex);
	assert_string_not_equal(digest_with("match: {path: [a, b], risk: medium}").hex, first.hex);
	assert_string_not_equal(
		digest_with("mode: observe, match: {path: [a, b], risk-at-least: medium}").hex,
		first.hex);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(where_no_rule_decides_the_ceiling_does),
		cmocka_unit_test(the_strictest_rule_wins_and_an_allow_passes_the_ceiling),
		cmocka_unit_test(an_observing_rule_notes_what_it_would_do_and_does_nothing),
		cmocka_unit_test(a_rule_that_only_masks_decides_nothing),
		cmocka_unit_test(every_key_of_a_match_must_hold_and_any_entry_of_a_list_will_do),
		cmocka_unit_test(paths_match_as_in_gitignore),
		cmocka_unit_test(
			of_several_paths_one_is_enough_to_tighten_and_all_are_needed_to_allow),
		cmocka_unit_test(moving_a_tree_meets_the_rules_on_what_may_lie_in_it),
		cmocka_unit_test(argv_is_a_prefix_to_allow_and_may_have_gaps_to_tighten),
		cmocka_unit_test(argv_has_finds_words_in_order_anywhere),
		cmocka_unit_test(hosts_match_by_whole_labels_in_any_spelling),
		cmocka_unit_test(arguments_match_by_value_glob_regex_and_range),
		cmocka_unit_test(an_argument_that_cannot_be_told_tightens_and_never_allows),
		cmocka_unit_test(a_regex_that_runs_away_is_cut_short_and_never_allows),
		cmocka_unit_test(a_search_is_fenced_off_from_what_it_could_not_name),
		cmocka_unit_test(the_built_in_rules_pass_their_examples),
		cmocka_unit_test(the_built_in_digest_is_that_of_the_same_rules_in_a_file),
		cmocka_unit_test(a_rule_replaces_a_built_in_one_but_not_another_of_the_users),
		cmocka_unit_test(the_digest_follows_meaning_and_not_layout),
	};

	return cmocka_run_group_tests(tests, NULL, clean_up);
}
