#include "cli/options.h"

int options_read(struct arena *arena, const struct args *args, struct options *options,
		 struct error *err)
{
	list_each(given, &args->flags)
		if (options_set(arena, options, given->flag, given->value, err) < 0)
			return fail_context(err, "--%s", given->flag->name);
	options->role_name = "default";
	options->policy = policy_new(arena);
	return 0;
}

void release_options(struct options *options)
{
	release_policy(&options->policy);
}
