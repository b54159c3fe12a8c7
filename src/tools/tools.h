/* Each tool is defined in the file that carries it out. Private to this directory. */
#pragma once

#include "codec/schema.h"
#include "gateway/call.h"

extern const struct tool file_read_tool, dir_list_tool, search_tool, find_tool;
extern const struct tool file_write_tool, file_edit_tool, file_move_tool, file_delete_tool;
extern const struct tool run_tool, process_start_tool, process_read_tool, process_stop_tool;
extern const struct tool artifact_read_tool, artifact_write_tool;
extern const struct tool ask_user_tool;

/* reply.c */
/* Adds bytes to the reply's text, and as a member to its data. It says so if they need escapes. */
void reply_bytes(struct call *call, const char *key, struct span bytes);

/* Adds "[words]" to the text, on a line of its own. */
void reply_line(struct call *call, const char *words);

/* The same, and adds them to the data's notes. */
PRINTF_LIKE(2) void reply_note(struct call *call, const char *format, ...);
