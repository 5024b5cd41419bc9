#include "images/guest/clone/git.h"

#include "common/base/cleanup.h"

static struct git_pids *kept;

void git_record_pids(struct git_pids *git_pids)
{
	kept = git_pids;
}

static int prepare(void *user, struct err *err)
{
	if (kept && kept->len < GIT_PIDS_MAX)
		kept->pids[kept->len++] = getpid();
	return user_enter_session(user, err);
}

void git_for_user(const struct user *user, const char *dir, struct git *out)
{
	git_init(out);
	/* Hooks that settings define ignore hooksPath. Our commands can raise these two events. */
	git_configure(out, ARGV("hook.post-index-change.enabled=false",
				"hook.reference-transaction.enabled=false"));
	user_environment(user, &out->env);
	/* The C locale needs no files loaded. The clone fetches from the host, by a transport. */
	strv_extend(&out->env, ARGV("LANG=C", "GIT_ALLOW_PROTOCOL"));
	out->spawn = (struct spawn){
		.clear_env = true, .dir = dir, .prepare = prepare, .context = (void *)user
	};
}

int git_run_as(const struct user *user, const char *dir, const char *const *args,
	       struct capture *io, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };

	git_for_user(user, dir, &git);
	return git_run(&git, args, io, err);
}

int git_list_as(const struct user *user, const char *dir, const char *const *args, struct strv *out,
		struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };

	if (git_run_as(user, dir, args, &io, err) < 0)
		return -1;
	strv_split(out, buf_str(&io.out), io.out.len, '\0');
	return 0;
}
