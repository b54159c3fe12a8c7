/* Two files, with a NUL between them. Carrying every change from one to the other leaves none. */
#include "fuzz.h"

#include "git/config.h"

static void fuzz(struct arena *arena, struct span input)
{
	struct git_config config, source, edited;
	struct error err;

	if (git_config_parse(arena, take_part(&input, '\0'), &config, &err) < 0 ||
	    git_config_parse(arena, input, &source, &err) < 0)
		return;
	struct strings keys = git_config_changes(arena, &config, &source);
	struct span text = git_config_replace(arena, &config, &keys, &source);

	assert(keys.count || same_bytes(text, config.text));
	assert(git_config_parse(arena, text, &edited, &err) == 0);
	assert(git_config_changes(arena, &edited, &source).count == 0);
}
