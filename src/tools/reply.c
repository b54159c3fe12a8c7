/* A reply says everything twice, as text and as data, since a client may show a model only one. */
#include <stdarg.h>
#include <stdio.h>

#include "tools/tools.h"

void reply_bytes(struct call *call, const char *key, struct span bytes)
{
	size_t start = call->text.size;
	bool is_escaped = call_add_bytes(&call->text, bytes);

	json_set(call->data, key,
		 json_span((struct span){ buf_span(&call->text).data + start,
					  call->text.size - start }));
	if (!is_escaped)
		return;
	json_set_bool(call->data, "escaped", true);
	reply_note(call, "%s is not plain UTF-8: \\xNN stands for a byte, and \\\\ for a backslash",
		   key);
}

void reply_line(struct call *call, const char *words)
{
	struct buf *text = &call->text;

	buf_printf(text, "%s[%s]\n", text->size && text->data[text->size - 1] != '\n' ? "\n" : "",
		   words);
}

void reply_note(struct call *call, const char *format, ...)
{
	char sentence[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(sentence, sizeof(sentence), format, args);
	va_end(args);
	struct json_object *note = json_text(sentence);

	if (!json_get(call->data, "notes"))
		json_set(call->data, "notes", json_new_array());
	json_push(json_get(call->data, "notes"), note);
	reply_line(call, json_object_get_string(note));
}
