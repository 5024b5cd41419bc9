#include "common/os/git.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/package.h"

#define EMPTY_VARIABLE "VMRUN_GIT_EMPTY"
#define CONFIG_FOUND_NOTHING 1

/* These write no ref and no index, so they have no hook. Any other subcommand may have one. */
static const char *const hookless_commands[] = {
	"cat-file", "check-ref-format", "config",   "for-each-ref", "index-pack",
	"ls-files", "pack-objects",     "rev-list", "rev-parse",    "var",
};

void git_init(struct git *out)
{
	*out = (struct git){ 0 };
	strv_extend(&out->argv, ARGV("git", "--no-pager"));
	git_configure(out, ARGV("core.hooksPath=/dev/null", "core.fsmonitor=false"));
	/* Allowing no protocol also stops a git that is too old for GIT_NO_LAZY_FETCH. */
	strv_extend(&out->env,
		    ARGV(GIT_NO_LAZY_FETCH, "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0",
			 "GIT_DEFAULT_HASH=sha1", "GIT_DEFAULT_REF_FORMAT=files"));
}

void git_free(struct git *git)
{
	strv_free(&git->argv);
	strv_free(&git->env);
}

void git_configure(struct git *git, const char *const *settings)
{
	for (; *settings; settings++)
		strv_extend(&git->argv, ARGV("-c", *settings));
}

static bool may_run_hooks(const char *subcommand)
{
	for (size_t i = 0; i < ARRAY_LEN(hookless_commands); i++)
		if (str_eq(subcommand, hookless_commands[i]))
			return false;
	return true;
}

/*
 * Appends options that empty each hook.NAME.event, since git 2.54 can switch such hooks off only by
 * name. Git lists the names, so included files and variables count too.
 */
static int disable_config_hooks(const struct git *git, struct strv *argv, struct strv *env,
				struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(strv_free) struct strv keys = { 0 };
	int status = git_try(
		git, ARGV("config", "-z", "--name-only", "--get-regexp", GIT_HOOK_KEYS), &io, err);

	if (status < 0)
		return -1;
	buf_chomp(&io.errors);
	if (status > CONFIG_FOUND_NOTHING)
		return err_set(err, "cannot read git's settings: %s", buf_str(&io.errors));
	strv_split(&keys, buf_str(&io.out), io.out.len, '\0');
	/* Not -c, which would cut a name at its first equals sign. */
	for (size_t i = 0; i < keys.len; i++)
		strv_push_owned(argv, xasprintf("--config-env=%s=" EMPTY_VARIABLE, keys.items[i]));
	strv_push(env, EMPTY_VARIABLE "=");
	return 0;
}

typedef int runner_fn(const struct spawn *spawn, struct capture *io, struct err *err);

static int run(runner_fn *runner, const struct git *git, const char *const *args,
	       struct capture *io, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	struct spawn spawn = git->spawn;
	int result;

	strv_extend(&argv, strv_array(&git->argv));
	strv_extend(&env, strv_array(&git->env));
	if (git->disables_config_hooks && may_run_hooks(args[0]) &&
	    disable_config_hooks(git, &argv, &env, err) < 0)
		return -1;
	strv_extend(&argv, args);
	spawn.argv = strv_array(&argv);
	spawn.env = strv_array(&env);
	result = runner(&spawn, io, err);
	/* With a folder to start in, the folder may be what is missing. */
	return result < 0 && err->code == ENOENT && !spawn.dir ? package_hint("git", err) : result;
}

int git_try(const struct git *git, const char *const *args, struct capture *io, struct err *err)
{
	return run(spawn_capture, git, args, io, err);
}

int git_run(const struct git *git, const char *const *args, struct capture *io, struct err *err)
{
	return run(spawn_check, git, args, io, err);
}

int git_run_lines(const struct git *git, const char *const *args, const struct buf *input,
		  struct strv *lines, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };

	if (input)
		io = (struct capture){ .input = input->data, .input_len = input->len };
	if (git_run(git, args, &io, err) < 0)
		return -1;
	if (lines)
		strv_split(lines, buf_str(&io.out), io.out.len, '\n');
	return 0;
}

int git_run_files(const struct git *git, const char *const *args, int in, int out, struct err *err)
{
	AUTO(capture_free) struct capture io = { .streams = (const int[]){ in, out } };

	if (lseek(in, 0, SEEK_SET) < 0)
		return err_sys(err, "cannot pass files to git");
	return git_run(git, args, &io, err);
}
