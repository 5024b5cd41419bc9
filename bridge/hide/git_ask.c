#include "bridge/hide/git_ask.h"

#include "bridge/hide/confine.h"
#include "common/base/cleanup.h"
#include "common/os/spawn.h"

/* In its sandbox, vmrun-ignores could not kill a git that hangs. */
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
	AUTO(strv_free) struct strv argv = { 0 };
	struct spawn spawn = {
		/*
		 * A partial clone would start a transport's helper for an object that it lacks.
		 * With no paranoia, a ref whose object is gone is passed over.
		 */
		.env = ARGV("GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_REF_PARANOIA=0",
			    "GIT_CONFIG", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY",
			    "GIT_REFERENCE_BACKEND"),
		.prepare = prepare,
	};
	struct err ignored;
	int status;

	strv_extend(&argv, ARGV("git", "--no-pager", "-C", "/", "--git-dir", git_dir));
	strv_extend(&argv, args);
	spawn.argv = strv_array(&argv);
	status = spawn_capture(&spawn, &io, &ignored);
	buf_append(out, buf_str(&io.out), io.out.len);
	return status;
}
