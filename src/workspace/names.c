#include "workspace/names.h"

#include <string.h>

#include "base/glob.h"
#include "base/scoped.h"
#include "workspace/harmless.h"

const struct rule rule_git_config = { "git-config", "git's settings can name programs to run" };
const struct rule rule_git_hooks = { "git-hooks", "git runs its hooks on the host" };
const struct rule rule_git_pointer = { "git-pointer", "it tells git whose settings to obey" };

static const struct rule shell = { "shell-startup", "a shell on the host runs what it says" };
static const struct rule editor = { "editor-settings", "an editor on the host runs what it says" };
static const struct rule agent = { "agent-settings", "an agent on the host runs what it says" };
static const struct rule login = { "login-startup", "the host runs what it says at login" };

#define VSCODE_KEYS                                                                                \
	"editor.* files.* search.* explorer.* workbench.color* diffEditor.* cSpell.*words [[]*]"
#define AGENT_KEYS "$schema model theme ui outputStyle includeCoAuthoredBy"

const struct trigger project_triggers[] = {
	{ ".envrc", &shell },
	{ ".mise.toml", &shell },
	{ ".mise.local.toml", &shell },
	{ "mise.toml", &shell },
	{ "mise.local.toml", &shell },
	{ ".husky", &rule_git_hooks },
	{ ".lefthook.yml", &rule_git_hooks },
	{ ".pre-commit-config.yaml", &rule_git_hooks },
	{ "lefthook-local.yml", &rule_git_hooks },
	{ "lefthook.yml", &rule_git_hooks },

	{ ".devcontainer.json", &editor },
	{ ".devcontainer/devcontainer.json", &editor },
	{ ".dir-locals.el", &editor },
	{ ".exrc", &editor },
	{ ".helix/languages.toml", &editor },
	{ ".idea/runConfigurations", &editor },
	{ ".idea/startup.xml", &editor },
	{ ".idea/watcherTasks.xml", &editor },
	{ ".idea/workspace.xml", &editor },
	{ ".lazy.lua", &editor },
	{ ".lvimrc", &editor },
	{ ".nvim.lua", &editor },
	{ ".nvimrc", &editor },
	{ ".vimrc", &editor },
	{ ".vscode/launch.json", &editor, "version" },
	{ ".vscode/mcp.json", &editor, "" },
	{ ".vscode/settings.json", &editor, VSCODE_KEYS },
	{ ".vscode/tasks.json", &editor, "version" },
	{ ".zed/debug.json", &editor },
	{ ".zed/settings.json", &editor, "tab_size hard_tabs soft_wrap preferred_line_length" },
	{ ".zed/tasks.json", &editor },

	{ ".aider.conf.yml", &agent },
	{ ".claude/hooks", &agent },
	{ ".claude/settings.json", &agent, AGENT_KEYS },
	{ ".claude/settings.local.json", &agent, AGENT_KEYS },
	{ ".codex/config.toml", &agent },
	{ ".codex/hooks.json", &agent, "" },
	{ ".cursor/cli.json", &agent, "" },
	{ ".cursor/hooks.json", &agent, "version" },
	{ ".cursor/mcp.json", &agent, "" },
	{ ".gemini/settings.json", &agent, AGENT_KEYS },
	{ ".mcp.json", &agent, "" },
	{ ".opencode/opencode.json", &agent, AGENT_KEYS },
	{ ".opencode/plugin", &agent },
	{ ".opencode/plugins", &agent },
	{ ".opencode/tool", &agent },
	{ ".opencode/tools", &agent },
	{ "opencode.json", &agent, AGENT_KEYS },
	{ "opencode.jsonc", &agent, AGENT_KEYS },
	{ 0 },
};

/* They matter where the home is granted, or where they are links into a repository of dotfiles. */
const struct trigger home_triggers[] = {
	{ ".bash_login", &shell },     { ".bash_profile", &shell }, { ".bashrc", &shell },
	{ ".config/fish", &shell },    { ".profile", &shell },	    { ".zprofile", &shell },
	{ ".zshenv", &shell },	       { ".zshrc", &shell },	    { ".config/nvim", &editor },
	{ ".vimrc", &editor },	       { ".claude.json", &agent },  { ".config/autostart", &login },
	{ ".config/systemd", &login }, { ".ssh", &login },	    { 0 },
};

static const char example_patterns[] = "*.example* *.sample* *.template* *.tmpl *.tpl *.dist";

static const char *const dependency_names[] = {
	".gradle", ".terraform",       ".tox",	       ".venv",		"Pods",	  "__pycache__",
	"_deps",   "bower_components", "node_modules", "site-packages", "target", "vendor",
	"venv",
};

bool trigger_starts_with(const struct trigger *trigger, const char *name)
{
	size_t size = strcspn(trigger->path, "/");

	return strncasecmp(trigger->path, name, size) == 0 && !name[size];
}

bool trigger_is_harmless(const struct trigger *trigger, const char *path)
{
	return harmless_if_empty(path) ||
	       (trigger->harmless_keys && harmless_json(path, trigger->harmless_keys));
}

bool name_is_secret(const char *name)
{
	name += *name == '#'; /* as Emacs saves it unasked */
	return strncasecmp(name, ".env", 4) == 0 && strchr(".~#", name[4]) &&
	       !glob_match_any(example_patterns, name);
}

bool name_is_seldom_tracked(const char *name)
{
	return glob_match_any(".env *.local *prod*", name);
}

bool path_is_build_output(const char *relative_path)
{
	return glob_match_any("build/* _build/* builddir/* cmake-build-*/* dist/* out/* tmp/*",
			      relative_path);
}

bool name_is_dependency(const char *name)
{
	array_each(dependency, dependency_names)
		if (**dependency == *name && strcmp(*dependency, name) == 0)
			return true;
	return false;
}

bool name_is_notable(const char *name)
{
	for (const struct trigger *trigger = project_triggers; trigger->path; trigger++)
		if ((*trigger->path | 0x20) == (*name | 0x20) && trigger_starts_with(trigger, name))
			return true;
	return strcasecmp(name, ".git") == 0 || strcasecmp(name, "HEAD") == 0 ||
	       name_is_secret(name);
}

static void describe_triggers(struct buf *out, const char *place, const struct trigger *trigger)
{
	for (; trigger->path; trigger++) {
		const char *words[] = { place, trigger->path, trigger->rule->id,
					trigger->harmless_keys ? trigger->harmless_keys : "-" };

		array_each(word, words) {
			buf_puts(out, *word);
			buf_putc(out, '\t');
		}
	}
}

const struct digest *names_digest(void)
{
	static struct digest digest;
	scoped(buf) struct buf text = { 0 };

	if (*digest.hex)
		return &digest;
	describe_triggers(&text, "project", project_triggers);
	describe_triggers(&text, "home", home_triggers);
	buf_puts(&text, example_patterns);
	array_each(name, dependency_names)
		buf_printf(&text, "\t%s", *name);
	digest = digest_of(buf_span(&text));
	return &digest;
}
