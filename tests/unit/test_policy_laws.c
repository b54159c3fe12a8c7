/* What holds for every policy, tried on random ones. */
#include "policy_fixture.h"

#define PICK(seed, ...) PICK_FROM(seed, ((const char *[]){ __VA_ARGS__ }))
#define PICK_FROM(seed, array) (array)[random_below(seed, ARRAY_SIZE(array))]
#define STRICT "block", "require_client_approval", "require_expert_approval"

static const char *random_rule(uint64_t *seed, size_t number, const char *effect)
{
	const char *match = PICK(seed, "{tool: run}", "{tool: file_*, path: src}",
				 "{risk: medium, path: [a, src/gen]}", "{argv: [git, push]}",
				 "{risk-at-least: medium}", "{org: acme}");
	const char *unless = PICK(seed, "", "", ", unless: {path: gen}", ", unless: {argv: [git]}",
				  ", unless: {tool: file_move}");

	return arena_printf(&arena, "- {id: r%zu, reason: x, decision: %s, match: %s%s}\n", number,
			    effect, match, unless);
}

static struct action random_action(uint64_t *seed)
{
	const char *tool = PICK(seed, "run", "file_read", "file_write", "file_move");

	if (strcmp(tool, "run") == 0)
		return call(tool, PICK(seed, "make", "git push", "git -C x push", "pulumi up"));
	return call(tool, PICK(seed, "/w/a", "/w/src/b", "/w/src/gen/c", "/w/src /w/d", "/w/a /x"));
}

struct round {
	uint64_t seed;
	const char *forwards, *backwards;
	struct action action;
	enum risk ceiling;
	struct ruling ruling;
};

enum {
	ROUNDS = 200,
	RULES_A_ROUND = 4
};

/* Loads a random policy, and judges a random action by it. */
static struct round play(uint64_t seed)
{
	struct round round = { seed, "", "" };

	for (size_t number = 0; number < RULES_A_ROUND; number++) {
		const char *effect = PICK(&round.seed, STRICT, "allow", "allow", "allow", "observe",
					  "block, mode: observe", "allow, mask: pii");
		const char *rule = random_rule(&round.seed, number, effect);

		round.forwards = arena_printf(&arena, "%s%s", round.forwards, rule);
		round.backwards = arena_printf(&arena, "%s%s", rule, round.backwards);
	}
	round.action = random_action(&round.seed);
	round.ceiling = (enum risk)random_below(&round.seed, RISK_DESTRUCTIVE + 1);
	load(arena_printf(&arena, "rules:\n%s", round.forwards));
	round.ruling = judge(round.action, round.ceiling);
	return round;
}

static struct ruling judge_with_another(struct round *round, const char *effect)
{
	const char *rule = random_rule(&round->seed, RULES_A_ROUND, effect);

	assert_int_equal(add("q.yaml", arena_printf(&arena, "rules:\n%s", rule)), 0);
	return judge(round->action, round->ceiling);
}

TEST(the_order_of_rules_changes_nothing)
{
	for (uint64_t seed = 0; seed < ROUNDS; seed++) {
		struct round round = play(seed);
		struct digest digest = policy_digest(policy);

		load(arena_printf(&arena, "rules:\n%s", round.backwards));
		struct ruling ruling = judge(round.action, round.ceiling);

		assert_int_equal(ruling.decision, round.ruling.decision);
		assert_string_equal(ruling.rule, round.ruling.rule);
		assert_string_equal(policy_digest(policy).hex, digest.hex);
	}
}

TEST(observing_never_changes_what_may_happen)
{
	for (uint64_t seed = 0; seed < ROUNDS; seed++) {
		struct round round = play(seed);
		const char *effect = PICK(&round.seed, "observe", "allow, mode: observe",
					  "block, mode: observe");
		struct ruling ruling = judge_with_another(&round, effect);

		if (round.ruling.decision >= DECISION_OBSERVE) {
			assert_in_range(ruling.decision, DECISION_OBSERVE, round.ruling.decision);
		} else {
			assert_int_equal(ruling.decision, round.ruling.decision);
			assert_string_equal(ruling.rule, round.ruling.rule);
		}
	}
}

TEST(adding_a_strict_rule_never_loosens)
{
	size_t tightened = 0;

	for (uint64_t seed = 0; seed < ROUNDS; seed++) {
		struct round round = play(seed);
		struct ruling ruling = judge_with_another(&round, PICK(&round.seed, STRICT));

		assert_true(ruling.decision <= round.ruling.decision);
		assert_true(ruling.masks_pii == round.ruling.masks_pii);
		tightened += ruling.decision < round.ruling.decision;
	}
	assert_true(tightened > ROUNDS / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_order_of_rules_changes_nothing),
		cmocka_unit_test(observing_never_changes_what_may_happen),
		cmocka_unit_test(adding_a_strict_rule_never_loosens),
	};

	return cmocka_run_group_tests(tests, NULL, clean_up);
}
