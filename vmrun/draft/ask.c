#include "vmrun/draft/ask.h"

#include "vmrun/checkout/git.h"

#define FOUND_NOTHING 1 /* git's exit status, if it says nothing either */

int ask_git(const struct draft *draft, const char *const *command, const struct strv *revs,
	    struct strv *lines, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = ASK_TIMEOUT_MS };
	AUTO(strv_free) struct strv args = { 0 };
	AUTO(git_free) struct git git = { 0 };
	int status;

	git_for_store(draft->task.project.bare_clone, &git);
	strv_extend(&args, command);
	if (revs)
		strv_extend(&args, strv_array(revs));
	status = git_try(&git, strv_array(&args), &io, err);
	if (status < 0)
		return -1;
	buf_chomp(&io.errors);
	if (status > FOUND_NOTHING || (status != 0 && io.errors.len > 0))
		return err_set(err, "git %s failed with status %d: %s", command[0], status,
			       buf_str(&io.errors));
	strv_split(lines, buf_str(&io.out), io.out.len, '\n');
	return 0;
}
