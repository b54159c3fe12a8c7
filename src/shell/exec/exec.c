#include "shell/exec/exec.h"

const struct operation *const exec_operations[] = { NULL };

void exec_begin(int spawner)
{
	(void)spawner;
}

void exec_end(void)
{
}
