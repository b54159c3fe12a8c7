#include "tools/registry.h"

#include <string.h>

#include "tools/tools.h"

const struct tool *const tools[] = {
	&file_read_tool,     &dir_list_tool,	   &search_tool,       &find_tool,
	&file_write_tool,    &file_edit_tool,	   &file_move_tool,    &file_delete_tool,
	&run_tool,	     &process_start_tool,  &process_read_tool, &process_stop_tool,
	&artifact_read_tool, &artifact_write_tool, &ask_user_tool,     NULL,
};

const struct tool *tool_find(const char *name)
{
	const struct tool *const *tool = tools;

	while (*tool && strcmp((*tool)->name, name) != 0)
		tool++;
	return *tool;
}

struct strings tool_names(struct arena *arena)
{
	struct strings names = { 0 };

	for (const struct tool *const *tool = tools; *tool; tool++)
		list_add(arena, &names, (*tool)->name);
	return names;
}
