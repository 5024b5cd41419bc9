#include "bridge/hide/git_ask.h"

#include "bridge/hide/confine.h"
#include "common/base/cleanup.h"
#include "common/os/git.h"

/* Sets an alarm in the child, since the sandbox forbids vmrun-ignores to kill a git that hangs. */
static int prepare(void *context, struct err *err)
{
	(void)context;
	alarm(GIT_ASK_TIMEOUT_S);
	return confine_reader(err);
}

int git_ask(const char *git_dir, const char *const *args, struct buf *out)
{
	AUTO(capture_free)
	struct capture io = { .timeout_ms = GIT_ASK_TIMEOUT_S * 1000,
			      .out_max = GIT_ASK_BYTES_MAX };
	AUTO(git_free) struct git git = { 0 };
	struct err ignored;
	int status;

	git_init(&git);
	strv_extend(&git.argv, ARGV("-C", "/", "--git-dir", git_dir));
	/* GIT_REF_PARANOIA=0 skips a ref whose object is gone. A bare name unsets a variable. */
	strv_extend(&git.env,
		    ARGV("GIT_REF_PARANOIA=0", "GIT_CONFIG", "GIT_COMMON_DIR", "GIT_WORK_TREE",
			 "GIT_OBJECT_DIRECTORY", "GIT_REFERENCE_BACKEND"));
	git.spawn.prepare = prepare;
	status = git_try(&git, args, &io, &ignored);
	buf_append(out, buf_str(&io.out), io.out.len);
	return status;
}
