/* Random identifiers, such as "run_7kq2m9x4c1vb8n3d". The random part holds 80 bits. */
#pragma once

struct id {
	char text[32];
};

/* The prefix has at most 14 characters. */
struct id id_new(const char *prefix);
