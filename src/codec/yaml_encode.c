#include "codec/yaml.h"

#include <json-c/linkhash.h>
#include <string.h>
#include <yaml.h>

#include "base/glob.h"
#include "base/scoped.h"
#include "codec/yaml_scalar.h"

enum {
	FLOW_WIDTH = 64, /* a list of scalars that is no wider goes on one line */
};

static int collect(void *out, unsigned char *data, size_t size)
{
	buf_add(out, data, size);
	return 1;
}

/* Text is valid UTF-8 and events come in order, so only a lack of memory can fail these. */
static void emit(yaml_emitter_t *emitter, yaml_event_t *event, int is_made)
{
	must_have(is_made && yaml_emitter_emit(emitter, event) ? emitter : NULL);
}

static void emit_scalar(yaml_emitter_t *emitter, struct span text, yaml_scalar_style_t style)
{
	yaml_event_t event;

	emit(emitter, &event,
	     yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text.data,
					  (int)text.size, true, true, style));
}

/* Whether it is a string without quotes too, here and to a reader of YAML 1.1. */
static bool may_be_plain(const char *text)
{
	scoped(json) struct json_object *meaning = NULL;
	struct error out_of_range;

	return yaml_scalar(text, &meaning, &out_of_range) == 0 && json_as_text(meaning) &&
	       !glob_match_any("yes no on off y n", text);
}

/* libyaml adds the quotes that the syntax calls for. */
static void emit_text(yaml_emitter_t *emitter, struct span text)
{
	yaml_scalar_style_t style = YAML_SINGLE_QUOTED_SCALAR_STYLE;

	if (memchr(text.data, '\n', text.size))
		style = YAML_LITERAL_SCALAR_STYLE;
	else if (may_be_plain(text.data))
		style = YAML_PLAIN_SCALAR_STYLE;
	emit_scalar(emitter, text, style);
}

static bool fits_a_line(struct json_object *list)
{
	size_t width = 0;

	json_each(item, list) {
		if (json_object_is_type(item, json_type_object) ||
		    json_object_is_type(item, json_type_array))
			return false;
		width += json_encode(item).size;
	}
	return width <= FLOW_WIDTH;
}

static void emit_value(yaml_emitter_t *emitter, struct json_object *value)
{
	yaml_event_t event;

	if (json_object_is_type(value, json_type_object)) {
		emit(emitter, &event,
		     yaml_mapping_start_event_initialize(&event, NULL, NULL, true,
							 YAML_BLOCK_MAPPING_STYLE));
		json_object_object_foreach(value, key, member) {
			emit_text(emitter, span_of(key));
			emit_value(emitter, member);
		}
		emit(emitter, &event, yaml_mapping_end_event_initialize(&event));
	} else if (json_object_is_type(value, json_type_array)) {
		yaml_sequence_style_t style =
			fits_a_line(value) ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;

		emit(emitter, &event,
		     yaml_sequence_start_event_initialize(&event, NULL, NULL, true, style));
		json_each(item, value)
			emit_value(emitter, item);
		emit(emitter, &event, yaml_sequence_end_event_initialize(&event));
	} else if (json_object_is_type(value, json_type_string)) {
		emit_text(emitter, json_as_span(value));
	} else {
		emit_scalar(emitter, json_encode(value), YAML_PLAIN_SCALAR_STYLE);
	}
}

void yaml_encode(struct buf *out, struct json_object *value)
{
	yaml_emitter_t emitter;
	yaml_event_t event;

	must_have(yaml_emitter_initialize(&emitter) ? out : NULL);
	yaml_emitter_set_output(&emitter, collect, out);
	yaml_emitter_set_unicode(&emitter, true);
	yaml_emitter_set_width(&emitter, -1);
	emit(&emitter, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
	emit(&emitter, &event,
	     yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true));
	emit_value(&emitter, value);
	emit(&emitter, &event, yaml_document_end_event_initialize(&event, true));
	emit(&emitter, &event, yaml_stream_end_event_initialize(&event));
	yaml_emitter_delete(&emitter);
}
