#include "vmrun/state/checkout/git.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/package.h"
#include "common/os/program.h"

#define EMPTY_VARIABLE "VMRUN_GIT_EMPTY"
#define CONFIG_FOUND_NOTHING 1

enum {
	FILE_IN = 3,
	FILE_OUT,
	FILE_FD_COUNT
};

static const char *const tame_settings[] = {
	"core.hooksPath=/dev/null", "core.fsmonitor=false",    "core.logAllRefUpdates=false",
	"commit.gpgSign=false",     "log.showSignature=false", "gc.auto=0",
	"maintenance.auto=false",   "core.fsync=all",          "core.fsyncMethod=fsync",
};

static const char *const tame_variables[] = {
	"GIT_NO_LAZY_FETCH=1",
	"GIT_ALLOW_PROTOCOL=", /* none, which also stops a git too old for the line above */
	"GIT_NO_REPLACE_OBJECTS=1",
	"GIT_GRAFT_FILE=/dev/null/none",
	"GIT_COMMIT_GRAPH_PARANOIA=1", /* a stale graph must not vouch for a pruned commit */
	"GIT_DEFAULT_HASH=sha1",
	"GIT_DEFAULT_REF_FORMAT=files",
	"GIT_OPTIONAL_LOCKS=0",
	"GIT_TERMINAL_PROMPT=0",
	"LC_ALL=C", /* some of git's errors are told apart by their words */
	NULL,
};

/* These write no ref and no index, so they have no hook. Any other subcommand may have one. */
static const char *const hookless_commands[] = {
	"cat-file", "check-ref-format", "config",   "for-each-ref", "index-pack",
	"ls-files", "pack-objects",     "rev-list", "rev-parse",    "var",
};

/*
 * Drops every inherited GIT_ variable but those that start with one of kept. Inside a hook or an
 * alias, GIT_DIR, GIT_INDEX_FILE and their like would lead git to another repository.
 */
static void drop_variables(struct strv *env, const char *const *kept)
{
	for (char **variable = environ; *variable; variable++) {
		bool drop = str_after(*variable, "GIT_");

		for (const char *const *prefix = kept; drop && *prefix; prefix++)
			drop = !str_after(*variable, *prefix);
		if (drop)
			strv_push_owned(env, xstrndup(*variable, strcspn(*variable, "=")));
	}
}

static void prepare(struct git *git, const char *const *kept_variables)
{
	AUTO_FREE char *folders = program_folders();

	*git = (struct git){ 0 };
	strv_extend(&git->argv, ARGV("git", "--no-pager"));
	for (size_t i = 0; i < ARRAY_LEN(tame_settings); i++)
		strv_extend(&git->argv, ARGV("-c", tame_settings[i]));
	drop_variables(&git->env, kept_variables);
	strv_extend(&git->env, tame_variables);
	/* Neither git nor a program that it starts, such as gpg, may come from the checkout. */
	strv_push_owned(&git->env, xasprintf("PATH=%s", folders));
}

void git_around(const char *dir, struct git *out)
{
	prepare(out, ARGV("GIT_EXEC_PATH=", "GIT_CONFIG_", "GIT_CEILING_DIRECTORIES=",
			  "GIT_DISCOVERY_ACROSS_FILESYSTEM=", "GIT_AUTHOR_", "GIT_COMMITTER_"));
	strv_extend(&out->argv, ARGV("-C", dir));
	strv_push(&out->env, EMPTY_VARIABLE "=");
	out->has_user_settings = true;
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

void git_free(struct git *git)
{
	strv_free(&git->argv);
	strv_free(&git->env);
}

static int explain(int result, struct err *err)
{
	if (result < 0 && err->code == ENOENT)
		return package_hint("git", err);
	return result;
}

static bool may_run_hooks(const struct git *git, const char *subcommand)
{
	for (size_t i = 0; i < ARRAY_LEN(hookless_commands); i++)
		if (str_eq(subcommand, hookless_commands[i]))
			return false;
	return git->has_user_settings;
}

/*
 * Appends options that empty each hook.NAME.event. Such hooks ignore core.hooksPath, and git 2.54
 * can switch them off only by name. Git lists the names, so includes and variables count too.
 */
static int unhook(const struct git *git, struct strv *options, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(strv_free) struct strv keys = { 0 };
	struct spawn spawn = { .env = strv_array(&git->env) };
	int status;

	strv_extend(&argv, strv_array(&git->argv));
	strv_extend(&argv, ARGV("config", "-z", "--name-only", "--get-regexp", "^hook\\..*event$"));
	spawn.argv = strv_array(&argv);
	status = spawn_capture(&spawn, &io, err);
	if (status < 0)
		return explain(status, err);
	buf_chomp(&io.errors);
	if (status > CONFIG_FOUND_NOTHING)
		return err_set(err, "cannot read git's settings: %s", buf_str(&io.errors));
	strv_split(&keys, buf_str(&io.out), io.out.len, '\0');
	/* Not -c, which would cut a name at its first equals sign. */
	for (size_t i = 0; i < keys.len; i++)
		strv_push_owned(options,
				xasprintf("--config-env=%s=" EMPTY_VARIABLE, keys.items[i]));
	return 0;
}

/* argv holds the arguments of *out. */
static int describe(const struct git *git, const char *const *args, struct strv *argv,
		    struct spawn *out, struct err *err)
{
	strv_extend(argv, strv_array(&git->argv));
	if (may_run_hooks(git, args[0]) && unhook(git, argv, err) < 0)
		return -1;
	strv_extend(argv, args);
	*out = (struct spawn){ .argv = strv_array(argv), .env = strv_array(&git->env) };
	return 0;
}

int git_try(const struct git *git, const char *const *args, struct capture *io, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	struct spawn spawn;

	if (describe(git, args, &argv, &spawn, err) < 0)
		return -1;
	return explain(spawn_capture(&spawn, io, err), err);
}

int git_run(const struct git *git, const char *const *args, struct capture *io, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	struct spawn spawn;

	if (describe(git, args, &argv, &spawn, err) < 0)
		return -1;
	return explain(spawn_check(&spawn, io, err), err);
}

/* Standard error stays a pipe, so that spawn_check() still quotes it and keeps the time. */
static int redirect(void *unused, struct err *err)
{
	(void)unused;
	if (lseek(FILE_IN, 0, SEEK_SET) < 0 || dup2(FILE_IN, STDIN_FILENO) < 0 ||
	    dup2(FILE_OUT, STDOUT_FILENO) < 0)
		return err_sys(err, "cannot pass files to git");
	return 0;
}

int git_run_files(const struct git *git, const char *const *args, int in, int out, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	struct spawn spawn;

	if (describe(git, args, &argv, &spawn, err) < 0)
		return -1;
	spawn.fds[FILE_IN] = in;
	spawn.fds[FILE_OUT] = out;
	spawn.fd_count = FILE_FD_COUNT;
	spawn.prepare = redirect;
	return explain(spawn_check(&spawn, NULL, err), err);
}
