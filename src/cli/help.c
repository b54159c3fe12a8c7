#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "base/buf.h"
#include "base/scoped.h"
#include "cli/commands.h"

enum {
	WIDTH = 80,
	FLAG_COLUMN = 24
};

const char help_tagline[] = "run any command or AI agent in a cage, on the record";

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
	puts("\nExamples:\n"
	     "  durward run -- make test     build and test here, and touch nothing else\n"
	     "  durward run -- bash          look around inside the cage\n"
	     "  durward show last            see what happened\n"
	     "\n'durward COMMAND --help' describes one command; 'durward --version' names the release.");
}

void help_print_command(struct arena *arena, const struct command *command)
{
	struct flags flags = command_flags(arena, command);

	printf("Usage: %s\n\n", help_usage(arena, command));
	print_wrapped(command->description, 0);
	puts("\nOptions:");
	list_each(flag, &flags) {
		printf("  %-*s ", FLAG_COLUMN - 3, help_flag_usage(arena, *flag));
		print_wrapped(help_flag_text(arena, *flag), FLAG_COLUMN);
	}
	puts("\nExamples:");
	for (const struct example *example = command->examples; example->line; example++)
		printf("  %s\n      %s\n", example->line, example->effect);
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
