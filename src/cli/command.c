#include "cli/command.h"

#include <string.h>

#include "base/text.h"

static const struct flag help_flag = { "help", NULL, "print this help" };

struct flags command_flags(struct arena *arena, const struct command *command)
{
	const struct flag *tables[] = { command->options, command->flags };
	struct flags flags = { 0 };

	array_each(table, tables)
		for (const struct flag *flag = *table; flag && flag->name; flag++)
			list_add(arena, &flags, flag);
	list_add(arena, &flags, &help_flag);
	return flags;
}

int command_find(struct arena *arena, const char *name, const struct command **out,
		 struct error *err)
{
	struct strings names = { 0 };

	for (const struct command *const *command = commands; *command; command++) {
		*out = *command;
		if (strcmp((*command)->name, name) == 0)
			return 0;
		list_add(arena, &names, (*command)->name);
	}
	const char *nearest = text_nearest(name, &names);
	if (nearest)
		return fail(err, ERR_INVALID, "unknown command '%s'; did you mean '%s'?", name,
			    nearest);
	return fail(err, ERR_INVALID, "unknown command '%s'; see 'durward --help'", name);
}

int command_find_flag(struct arena *arena, const struct command *command, const char *word,
		      const struct flag **out, struct error *err)
{
	const char *typed = arena_copy(arena, word, strcspn(word, "="));
	const char *name = strcmp(typed, "-h") == 0 ? "help" : typed + strspn(typed, "-");
	bool well_formed = name == typed + 2 || strcmp(typed, "-h") == 0;
	struct flags flags = command_flags(arena, command);
	struct strings names = { 0 };

	list_each(flag, &flags) {
		*out = *flag;
		if (well_formed && strcmp((*flag)->name, name) == 0)
			return 0;
		list_add(arena, &names, (*flag)->name);
	}
	const char *nearest = text_nearest(name, &names);
	if (nearest)
		return fail(err, ERR_INVALID, "unknown flag %s; did you mean --%s?", typed,
			    nearest);
	return fail(err, ERR_INVALID, "unknown flag %s; see 'durward %s --help'", typed,
		    command->name);
}

static int check_choice(struct arena *arena, const struct given_flag *given, struct error *err)
{
	if (!given->flag->choices)
		return 0;
	struct strings choices = strings_split(arena, given->flag->choices, ' ');
	if (strings_have(&choices, given->value))
		return 0;
	const char *nearest = text_nearest(given->value, &choices);
	if (nearest)
		return fail(err, ERR_INVALID, "--%s cannot be '%s'; did you mean '%s'?",
			    given->flag->name, given->value, nearest);
	return fail(err, ERR_INVALID, "--%s cannot be '%s'; it is one of: %s", given->flag->name,
		    given->value, given->flag->choices);
}

/* Reads the flag at **words, and leaves *words at the last word that it used. */
static int take_flag(struct arena *arena, const struct command *command, char *const **words,
		     struct given_flag *out, struct error *err)
{
	const char *equals = strchr(**words, '=');

	if (command_find_flag(arena, command, **words, &out->flag, err) < 0)
		return -1;
	if (!out->flag->value) {
		out->value = "";
		return equals ? fail(err, ERR_INVALID, "--%s takes no value", out->flag->name) : 0;
	}
	out->value = equals ? equals + 1 : *++*words;
	if (!out->value || !*out->value || (!equals && text_starts(out->value, "--")))
		return fail(err, ERR_INVALID, "--%s needs a value: --%s %s", out->flag->name,
			    out->flag->name, out->flag->value);
	return check_choice(arena, out, err);
}

int command_parse(struct arena *arena, const struct command *command, char *const *words,
		  struct args *out, struct error *err)
{
	bool flags_ended = false;

	for (; *words; words++) {
		struct given_flag given;

		if (flags_ended || **words != '-' || !(*words)[1]) {
			list_add(arena, &out->operands, *words);
			flags_ended |= command->takes_command_line;
		} else if (strcmp(*words, "--") == 0) {
			flags_ended = true;
		} else if (take_flag(arena, command, &words, &given, err) < 0) {
			return -1;
		} else {
			list_add(arena, &out->flags, given);
		}
	}
	if (args_value(out, "help"))
		return 0;
	if (out->operands.count < command->least_operands)
		return fail(err, ERR_INVALID, "something is missing: durward %s %s", command->name,
			    command->operands);
	if (out->operands.count > command->most_operands)
		return fail(err, ERR_INVALID,
			    "'%s' is one argument too many; see 'durward %s --help'",
			    out->operands.items[command->most_operands], command->name);
	return 0;
}

const char *args_value(const struct args *args, const char *name)
{
	const char *value = NULL;

	list_each(given, &args->flags)
		if (strcmp(given->flag->name, name) == 0)
			value = given->value;
	return value;
}
