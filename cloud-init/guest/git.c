#include "cloud-init/guest/git.h"

#include "common/base/cleanup.h"

int git_run(const struct user *user, const char *repo, const char *const *args,
	    struct capture *capture, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	struct spawn spawn = {
		.clear_env = true,
		.dir = repo,
		.prepare = user_enter_session,
		.context = (void *)user,
	};

	strv_extend(&argv, ARGV("git", "-c", "core.hooksPath=/dev/null"));
	strv_extend(&argv, ARGV("-c", "core.fsmonitor=false"));
	strv_extend(&argv, args);
	user_environment(user, &env);
	/* The C locale needs no files loaded. */
	strv_extend(&env, ARGV("LANG=C", GIT_NO_LAZY_FETCH));
	spawn.argv = strv_array(&argv);
	spawn.env = strv_array(&env);
	return spawn_check(&spawn, capture, err);
}
