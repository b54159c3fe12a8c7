#include "policy/node.h"

#include <json-c/json_pointer.h>
#include <json-c/linkhash.h>
#include <string.h>

#include "base/scoped.h"
#include "base/text.h"
#include "policy/rule.h"

struct node node_at(struct arena *arena, const struct document *document, const char *pointer)
{
	struct node node = { arena, document, pointer };

	json_pointer_get(document->value, pointer, &node.value);
	return node;
}

struct node node_member(struct node node, const char *key)
{
	scoped(buf) struct buf pointer = { 0 };

	buf_puts(&pointer, node.pointer);
	json_pointer_add(&pointer, key);
	return (struct node){ node.arena, node.document, buf_keep(node.arena, &pointer),
			      json_get(node.value, key) };
}

struct nodes node_entries(struct node node)
{
	struct nodes entries = { 0 };

	if (!json_object_is_type(node.value, json_type_array)) {
		if (node.value)
			list_add(node.arena, &entries, node);
		return entries;
	}
	for (size_t at = 0; at < json_count(node.value); at++)
		list_add(node.arena, &entries,
			 (struct node){ node.arena, node.document,
					arena_printf(node.arena, "%s/%zu", node.pointer, at),
					json_object_array_get_idx(node.value, at) });
	return entries;
}

const char *node_origin(struct node node)
{
	struct error blank = { 0 };

	yaml_blame(node.document, node.pointer, &blank);
	return arena_copy(node.arena, blank.text, strlen(blank.text) - strlen(": "));
}

int node_check(struct node node, struct json_object *schema, struct error *err)
{
	return yaml_check(node.document, node.pointer, schema, err);
}

const char *node_text(struct node node)
{
	return node.value ? arena_strdup(node.arena, json_object_get_string(node.value)) : NULL;
}

struct strings node_texts(struct node node)
{
	struct nodes entries = node_entries(node);
	struct strings texts = { 0 };

	list_each(entry, &entries)
		list_add(node.arena, &texts, node_text(*entry));
	return texts;
}

struct strings node_keys(struct node node)
{
	struct strings keys = { 0 };
	struct json_object_iter member;

	json_object_object_foreachC(node.value, member)
		list_add(node.arena, &keys, arena_strdup(node.arena, member.key));
	return keys;
}

int node_refuse(struct node node, const char *word, const char *what, const struct strings *choices,
		struct error *err)
{
	const char *nearest = text_nearest(word, choices);
	scoped(buf) struct buf all = { 0 };

	if (nearest)
		return fail_node(node, err, "'%s' is not %s; did you mean '%s'?", word, what,
				 nearest);
	list_each(choice, choices)
		buf_printf(&all, "%s%s", all.size ? ", " : "; it can be ", *choice);
	return fail_node(node, err, "'%s' is not %s%s", word, what, buf_span(&all).data);
}

int node_choices(struct node node, const char *what, const struct strings *choices, unsigned *set,
		 struct error *err)
{
	struct nodes entries = node_entries(node);

	list_each(entry, &entries) {
		const char *word = node_text(*entry);
		int index = word_index(choices, word);

		if (index < 0)
			return node_refuse(*entry, word, what, choices, err);
		*set |= 1U << index;
	}
	return 0;
}
