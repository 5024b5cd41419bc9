#include "bridge/git/server.h"

#include <inttypes.h>

#include "bridge/git/hooks.h"
#include "bridge/git/index_pack_shim.h"
#include "bridge/git/protocol.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/os/program.h"
#include "common/sandbox/sandbox.h"

#define HOOK_DIR "/hooks"

static const char *const settings[] = {
	"protocol.allow=never",
	"gc.auto=0",
	"maintenance.auto=false",
	"receive.autogc=false",
	/* No ref names a submodule's commit, and the inbox holds only what this task may read. */
	"uploadpack.allowAnySHA1InWant=true",
	"receive.procReceiveRefs=refs",
	/* Always a pack, which can be published by giving it another name. */
	"receive.unpackLimit=1",
	/* vmrun-inbox syncs what it keeps. */
	"core.fsync=none",
	/* Old versions of git wrote such trees, and a revert sends them again. */
	"receive.fsck.zeroPaddedFilemode=ignore",
};

static const char git_dir_option[] = "--git-dir=" GIT_WORKER_INBOX;
static const char merged_prefix[] = GIT_WORKER_INBOX "/objects/pack/pack";
static const char *const merge_args[] = {
	git_dir_option, "pack-objects", "--stdin-packs", "--delta-base-offset",
	"--threads=1",  "--quiet",      merged_prefix,   NULL,
};

int server_confine(const struct server *server, struct installed *git, unsigned protections,
		   struct err *err)
{
	AUTO_FREE char *self = program_libexec("vmrun-git", err);
	const struct sandbox_bind binds[] = {
		{ server->inbox, GIT_WORKER_INBOX, !str_eq(server->command, "upload-pack") },
		{ server->base_objects, GIT_WORKER_BASE_OBJECTS, false },
		{ server->task_objects, GIT_WORKER_TASK_OBJECTS, false },
		{ git->argv.items[0], REAL_GIT_DIR "/git", false },
		{ self, HOOK_DIR "/git", false },
		{ self, HOOK_DIR "/pre-receive", false },
		{ self, HOOK_DIR "/proc-receive", false },
	};
	const struct sandbox sandbox = {
		.role = &role_git,
		.program = git,
		.binds = binds,
		.bind_count = ARRAY_LEN(binds),
	};

	if (!self || installed_add_helper(git, self, err) < 0 ||
	    sandbox_apply(&sandbox, protections, err) < 0)
		return err_wrap(err, "cannot confine git");
	return 0;
}

static void build_command(const struct server *server, struct strv *argv)
{
	strv_extend(argv, ARGV("git", "-c"));
	strv_push(argv, "core.hooksPath=" HOOK_DIR);
	/* A second line of defence: index_pack_shim.c counts the same bytes first. */
	strv_push(argv, "-c");
	strv_push_owned(argv,
			xasprintf("receive.maxInputSize=%" PRIu64, limit_get(LIMIT_PUSH_SIZE)));
	for (size_t i = 0; i < ARRAY_LEN(settings); i++)
		strv_extend(argv, ARGV("-c", settings[i]));
	/* receive-pack's fsck needs every blob, which a partial base lacks: a hook runs fsck. */
	if (server->partial)
		strv_extend(argv, ARGV("-c", "remote.base.promisor=true"));
	else
		strv_extend(argv, ARGV("-c", "receive.fsckObjects=true"));
	if (str_eq(server->command, "pack-objects"))
		strv_extend(argv, merge_args);
	else
		strv_extend(argv, ARGV(server->command, GIT_WORKER_INBOX));
}

static void build_environment(const struct server *server, struct strv *env)
{
	/* Never less than the default: git has allocations of its own, and the user's files. */
	uint64_t alloc_max = MAX(limit_get(LIMIT_FILE_SIZE), limit_kinds[LIMIT_FILE_SIZE].standard);

	strv_push(env, "PATH=" REAL_GIT_DIR);
	strv_extend(env, ARGV("GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null",
			      "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1"));
	strv_push_owned(env, xasprintf("GIT_ALLOC_LIMIT=%" PRIu64, alloc_max + 1));
	strv_push_owned(env, limits_variable());
	if (str_eq(server->command, "receive-pack"))
		strv_push(env, "GIT_EXEC_PATH=" HOOK_DIR);
	else
		strv_push(env, "GIT_EXEC_PATH=" REAL_GIT_DIR);
	if (server->partial)
		strv_push(env, HOOK_NEEDS_FSCK_ENV "=1");
}

int server_exec(const struct server *server, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	AUTO(installed_free) struct installed git = { 0 };

	if (installed_find_git(&git, err) < 0 || server_confine(server, &git, PROTECT_ALL, err) < 0)
		return -1;
	/* If git is a wrapper script, keep only its library path. We choose git's settings. */
	strv_extend(&env, strv_array(&git.env));
	build_command(server, &argv);
	build_environment(server, &env);
	clearenv();
	for (size_t i = 0; i < env.len; i++)
		putenv(env.items[i]);
	execvp("git", (char *const *)strv_array(&argv));
	clearenv();
	return err_sys(err, "cannot run %s in its sandbox", git.argv.items[0]);
}
