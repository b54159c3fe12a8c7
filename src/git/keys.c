#include "git/keys.h"

#include <string.h>

#include "base/glob.h"
#include "base/scoped.h"
#include "base/text.h"

/* The first match wins. A pattern that is harmless ends in a whole name or has no subsection. */
static const struct {
	enum git_key_class class;
	const char *patterns;
} classes[] = {
	{ GIT_KEY_ADDRESS, "remote.*.url remote.*.pushurl remote.pushdefault branch.*.remote "
			   "branch.*.pushremote submodule.*.url" },
	{ GIT_KEY_TRACKING, "remote.*.fetch remote.*.tagopt remote.*.prune branch.*.merge "
			    "branch.*.rebase branch.*.description submodule.*.active" },
	{ GIT_KEY_PREFERENCE,
	  "user.name user.email author.name author.email committer.name committer.email "
	  "init.defaultbranch core.autocrlf core.eol core.safecrlf core.quotepath color.ui "
	  "pull.rebase pull.ff merge.ff merge.conflictstyle rebase.autostash rebase.autosquash "
	  "push.default push.autosetupremote fetch.prune diff.algorithm diff.renames" },
	{ GIT_KEY_LOCAL,
	  "core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.symlinks "
	  "core.ignorecase core.precomposeunicode core.sparsecheckout core.sparsecheckoutcone "
	  "core.sharedrepository core.untrackedcache core.splitindex core.longpaths core.whitespace "
	  "core.compression extensions.objectformat extensions.refstorage extensions.worktreeconfig "
	  "extensions.relativeworktrees index.version index.sparse gc.auto maintenance.auto "
	  "commit.gpgsign tag.gpgsign submodule.active remote.*.mirror remote.*.promisor "
	  "remote.*.partialclonefilter branch.*.vscode-merge-base receive.denycurrentbranch "
	  "receive.denynonfastforwards lfs.repositoryformatversion advice.* color.*" },
	{ GIT_KEY_SECRET,
	  "*.extraheader *.proxy *token *password *secret *.smtppass *.pass url.*://*@*" },
	{ GIT_KEY_STARTS_PROGRAMS,
	  "core.fsmonitor core.hookspath core.pager core.editor core.askpass core.worktree "
	  "core.gitproxy include.path includeif.*.path pager.* filter.* hook.* protocol.*allow "
	  "sequence.editor init.templatedir diff.external *.textconv *.driver *.helper *.program "
	  "*.uploadpack *.receivepack *.vcs *command *.cmd *hook *filter *tool.*.path "
	  "submodule.*.update lfs.*.path lfs.extension.* alias.* url.*insteadof" },
};

enum git_key_class git_key_class(const char *key)
{
	array_each(row, classes)
		if (glob_match_any(row->patterns, key))
			return row->class;
	return GIT_KEY_UNKNOWN;
}

bool git_address_is_plain(const char *address, const char **local)
{
	size_t head = strcspn(address, ":/");

	*local = NULL;
	if (strchr("-~", *address) || strpbrk(address, "\r\n") || text_starts(address + head, "::"))
		return false;
	if (text_starts(address, "file:///") && !strchr(address, '%'))
		*local = address + strlen("file://");
	else if (address[head] != ':')
		*local = address;
	return *local || !text_starts(address + head, "://") ||
	       glob_match_any("https://* http://* ssh://* git://* git+ssh://*", address);
}

const char *git_address_without_login(struct arena *arena, const char *address)
{
	if (strncasecmp(address, "http", 4) != 0 || !strstr(address, "://"))
		return address;
	const char *host = strstr(address, "://") + 3;
	const char *at = memrchr(host, '@', strcspn(host, "/"));
	return at ? arena_printf(arena, "%.*s%s", (int)(host - address), address, at + 1) : address;
}

bool git_config_has_login(struct arena *arena, const struct git_config *config)
{
	list_each(setting, config)
		if (git_address_without_login(arena, setting->value) != setting->value)
			return true;
	return false;
}

const char *git_config_without_secrets(struct arena *arena, const struct git_config *config)
{
	scoped(buf) struct buf text = { 0 };
	const char *previous = NULL;

	list_each(setting, config) {
		if (git_key_class(setting->key) == GIT_KEY_SECRET || !strchr(setting->key, '.') ||
		    text_starts(setting->key, "credential."))
			continue;
		git_config_print(&text, previous, setting->key,
				 git_address_without_login(arena, setting->value));
		previous = setting->key;
	}
	return buf_keep(arena, &text);
}

void git_keys_describe(struct buf *out)
{
	array_each(row, classes)
		buf_printf(out, "git %d %s\n", row->class, row->patterns);
}
