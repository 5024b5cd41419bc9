#include "vmrun/state/checkout/git.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/program.h"

static const char *const settings[] = {
	"core.logAllRefUpdates=false", "commit.gpgSign=false",
	"log.showSignature=false",     "gc.auto=0",
	"maintenance.auto=false",      "core.fsync=all",
	"core.fsyncMethod=fsync",      NULL,
};

static const char *const variables[] = {
	"GIT_NO_REPLACE_OBJECTS=1",
	"GIT_GRAFT_FILE=/dev/null/none",
	"GIT_COMMIT_GRAPH_PARANOIA=1", /* a stale graph must not vouch for a pruned commit */
	"GIT_OPTIONAL_LOCKS=0",
	"LC_ALL=C", /* we quote git's errors in ours, which are English */
	NULL,
};

/*
 * Drops each inherited GIT_ variable, unless it has a prefix in kept. Inside a hook or an
 * alias, GIT_DIR, GIT_INDEX_FILE and their like would lead git to another repository.
 */
static void drop_variables(struct git *git, const char *const *kept)
{
	struct strv env = { 0 };

	for (char **variable = environ; *variable; variable++) {
		bool drop = str_after(*variable, "GIT_");

		for (const char *const *prefix = kept; drop && *prefix; prefix++)
			drop = !str_after(*variable, *prefix);
		if (drop)
			strv_push_owned(&env, xstrndup(*variable, strcspn(*variable, "=")));
	}
	/* The removals go first, or they would undo what git_init() has set. */
	strv_extend(&env, strv_array(&git->env));
	strv_free(&git->env);
	git->env = env;
}

static void prepare(struct git *git, const char *const *kept_variables)
{
	AUTO_FREE char *folders = program_folders();

	git_init(git);
	git_configure(git, settings);
	drop_variables(git, kept_variables);
	strv_extend(&git->env, variables);
	/* Neither git nor a program that it starts, such as gpg, may come from the checkout. */
	strv_push_owned(&git->env, xasprintf("PATH=%s", folders));
}

void git_around(const char *dir, struct git *out)
{
	prepare(out, ARGV("GIT_EXEC_PATH=", "GIT_CONFIG_", "GIT_CEILING_DIRECTORIES=",
			  "GIT_DISCOVERY_ACROSS_FILESYSTEM=", "GIT_AUTHOR_", "GIT_COMMITTER_"));
	strv_extend(&out->argv, ARGV("-C", dir));
	out->disables_config_hooks = true;
}

void git_for_checkout(const struct checkout *checkout, struct git *out)
{
	git_around(checkout->top, out);
	strv_extend(&out->argv, ARGV("--git-dir", checkout->git_dir, "--work-tree", checkout->top));
}

void git_for_store(const char *git_dir, struct git *out)
{
	prepare(out, ARGV("GIT_EXEC_PATH="));
	strv_extend(&out->env, ARGV("GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
				    "GIT_ATTR_NOSYSTEM=1"));
	/* Our packs are moved and removed as a .pack and an .idx, which would strand a .rev. */
	strv_extend(&out->argv, ARGV("-c", "pack.writeReverseIndex=false", "--git-dir", git_dir));
}
