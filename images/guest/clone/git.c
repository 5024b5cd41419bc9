#include "images/guest/clone/git.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

static const char *const tame_settings[] = {
	"core.hooksPath=/dev/null",
	"core.fsmonitor=false",
	/* Hooks that settings define ignore hooksPath. Our commands can raise these two events. */
	"hook.post-index-change.enabled=false",
	"hook.reference-transaction.enabled=false",
};

static struct git_ledger *kept;

void git_keep_ledger(struct git_ledger *ledger)
{
	kept = ledger;
}

static int prepare(void *user, struct err *err)
{
	if (kept && kept->len < GIT_LEDGER_MAX)
		kept->pids[kept->len++] = getpid();
	return user_enter_session(user, err);
}

void git_command_init(struct git_command *command, const struct user *user, const char *dir,
		      const char *const *args, const char *const *env)
{
	*command = (struct git_command){ 0 };
	strv_push(&command->argv, "git");
	for (size_t i = 0; i < ARRAY_LEN(tame_settings); i++)
		strv_extend(&command->argv, ARGV("-c", tame_settings[i]));
	strv_extend(&command->argv, args);
	user_environment(user, &command->env);
	/* The C locale needs no files loaded. */
	strv_extend(&command->env, ARGV("LANG=C", GIT_NO_LAZY_FETCH));
	strv_extend(&command->env, ARGV("GIT_DEFAULT_HASH=sha1", "GIT_DEFAULT_REF_FORMAT=files"));
	strv_extend(&command->env, env);
	command->spawn = (struct spawn){
		.argv = strv_array(&command->argv),
		.env = strv_array(&command->env),
		.clear_env = true,
		.dir = dir,
		.prepare = prepare,
		.context = (void *)user,
	};
}

void git_command_free(struct git_command *command)
{
	strv_free(&command->argv);
	strv_free(&command->env);
}

int git_run(const struct user *user, const char *repo, const char *const *args,
	    struct capture *capture, struct err *err)
{
	AUTO(git_command_free) struct git_command command = { 0 };

	git_command_init(&command, user, repo, args, ARGV(NULL));
	return spawn_check(&command.spawn, capture, err);
}
