#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "base/buf.h"
#include "base/scoped.h"
#include "cli/commands.h"

enum {
	WIDTH = 80,
	FLAG_COLUMN = 24,
	EFFECT_COLUMN = 6,
};

const char help_tagline[] = "run any command or AI agent in a cage, on the record";

const struct example help_examples[] = {
	{ "durward run -- make test", "build and test here, and touch nothing else" },
	{ "durward run -- bash", "look around inside the cage" },
	{ "durward mcp", "give an MCP client tools that read this project" },
	{ "durward show last", "see what happened" },
	{ 0 },
};

const char *help_usage(struct arena *arena, const struct command *command)
{
	return arena_printf(arena, "durward %s%s%s%s", command->name,
			    command->options || command->flags ? " [OPTIONS]" : "",
			    command->operands ? " " : "",
			    command->operands ? command->operands : "");
}

const char *help_flag_usage(struct arena *arena, const struct flag *flag)
{
	return arena_printf(arena, "--%s%s%s", flag->name, flag->value ? " " : "",
			    flag->value ? flag->value : "");
}

const char *help_flag_text(struct arena *arena, const struct flag *flag)
{
	struct strings choices = strings_split(arena, flag->choices ? flag->choices : "", ' ');
	scoped(buf) struct buf text = { 0 };

	buf_puts(&text, flag->help);
	list_each(choice, &choices)
		buf_printf(&text, "%s %s", choice == choices.items ? "; one of" : ",", *choice);
	return buf_keep(arena, &text);
}

/* The cursor stands at the margin already. */
static void print_wrapped(const char *text, int margin)
{
	int column = margin;

	while (*(text += strspn(text, " "))) {
		int size = (int)strcspn(text, " \n");

		if (*text == '\n' || (column > margin && column + 1 + size > WIDTH)) {
			column = printf("\n%*s", margin, "") - 1;
			text += *text == '\n';
			continue;
		}
		column += printf("%s%.*s", column > margin ? " " : "", size, text);
		text += size;
	}
	putchar('\n');
}

void help_print_overview(void)
{
	printf("durward: %s\n\nUsage: durward COMMAND [OPTIONS]\n\nCommands:\n", help_tagline);
	for (const struct command *const *command = commands; *command; command++)
		printf("  %-12s%s\n", (*command)->name, (*command)->summary);
	puts("\nExamples:");
	for (const struct example *example = help_examples; example->line; example++)
		printf("  %-29s%s\n", example->line, example->effect);
	puts("\n'durward COMMAND --help' describes a command; 'man durward' has them all.");
}

void help_print_command(struct arena *arena, const struct command *command)
{
	struct flags flags = command_flags(arena, command);

	printf("Usage: %s\n\n", help_usage(arena, command));
	print_wrapped(command->description, 0);
	puts("\nOptions:");
	list_each(flag, &flags) {
		int column = printf("  %s", help_flag_usage(arena, *flag));

		if (column > FLAG_COLUMN - 2)
			printf("\n%*s", FLAG_COLUMN, "");
		else
			printf("%*s", FLAG_COLUMN - column, "");
		print_wrapped(help_flag_text(arena, *flag), FLAG_COLUMN);
	}
	puts("\nExamples:");
	for (const struct example *example = command->examples; example->line; example++) {
		printf("  %s\n%*s", example->line, EFFECT_COLUMN, "");
		print_wrapped(example->effect, EFFECT_COLUMN);
	}
}

static int help(struct arena *arena, const struct args *args, struct error *err)
{
	const struct command *command;

	if (!args->operands.count) {
		help_print_overview();
		return 0;
	}
	if (command_find(arena, args->operands.items[0], &command, err) < 0)
		return -1;
	help_print_command(arena, command);
	return 0;
}

const struct command help_command = {
	.name = "help",
	.operands = "[COMMAND]",
	.summary = "list the commands, or describe one",
	.description = "Lists the commands, or describes one with its options and examples.",
	.most_operands = 1,
	.examples = (const struct example[]){ { "durward help run", "describe 'run'" }, { 0 } },
	.act = help,
};
