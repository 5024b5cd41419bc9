#include "cloud-init/guest/clone/git.h"

#include "common/base/cleanup.h"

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
	strv_extend(&command->argv, ARGV("git", "-c", "core.hooksPath=/dev/null"));
	strv_extend(&command->argv, ARGV("-c", "core.fsmonitor=false"));
	strv_extend(&command->argv, args);
	user_environment(user, &command->env);
	/* The C locale needs no files loaded. */
	strv_extend(&command->env, ARGV("LANG=C", GIT_NO_LAZY_FETCH));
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
