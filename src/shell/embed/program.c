#include "shell/program.h"

#include "stripped_shell.h"

/* Pages of its own, so that a run without a shell never maps them. */
__asm__(".pushsection .rodata.shell_program, \"a\"\n"
	".balign 4096\n"
	"shell_program_start:\n"
	".incbin \"" STRIPPED_SHELL "\"\n"
	"shell_program_end:\n"
	".popsection\n");

__attribute__((visibility("hidden"))) extern const char shell_program_start[], shell_program_end[];

struct span shell_program(void)
{
	return (struct span){ shell_program_start,
			      (size_t)(shell_program_end - shell_program_start) };
}
