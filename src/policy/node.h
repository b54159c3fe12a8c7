/* A place in a document that a person wrote, so that a mistake there can name its line. */
#pragma once

#include "codec/yaml.h"

struct node {
	struct arena *arena;
	const struct document *document;
	const char *pointer;
	struct json_object *value; /* NULL where there is nothing */
};

struct nodes {
	LIST_OF(struct node);
};

struct node node_at(struct arena *arena, const struct document *document, const char *pointer);
struct node node_member(struct node node, const char *key);

/* Those of a list. Any other value stands for a list of itself, and nothing for an empty one. */
struct nodes node_entries(struct node node);

/* "FILE:LINE" */
const char *node_origin(struct node node);

#define fail_node(node, err, ...)                                                                  \
	(error_set(err, ERR_INVALID, __VA_ARGS__), fail_at((node).document, (node).pointer, err))

int node_check(struct node node, struct json_object *schema, struct error *err);

/* A copy of a string or a number, or NULL for nothing. */
const char *node_text(struct node node);

/* The same for each of its entries. */
struct strings node_texts(struct node node);

/* Those of a mapping, in the order of the file. */
struct strings node_keys(struct node node);

/* Fails with "'WORD' is not WHAT", and the nearest of the choices or else all of them. */
int node_refuse(struct node node, const char *word, const char *what, const struct strings *choices,
		struct error *err);

/* Adds to *set a bit for each entry, by its place among the choices. */
int node_choices(struct node node, const char *what, const struct strings *choices, unsigned *set,
		 struct error *err);
