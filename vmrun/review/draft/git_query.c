#include "vmrun/review/draft/git_query.h"

#include "common/base/alloc.h"
#include "common/sandbox/sandbox.h"
#include "vmrun/state/checkout/git.h"

#define FOUND_NOTHING 1 /* git's exit status, if it says nothing either */

/* Cached: finding the libraries of a git outside /usr means running it. */
static struct installed program;

static int confine(void *project_dir, struct err *err)
{
	const struct sandbox sandbox = {
		.role = &role_git,
		.program = &program,
		.binds = &(struct sandbox_bind){ project_dir, SANDBOX_PROJECT_DIR, false },
		.bind_count = 1,
	};

	return sandbox_enter(&sandbox, err);
}

static int run_confined(const struct draft *draft, struct git *git, struct capture *io,
			struct err *err)
{
	struct spawn spawn = { .clear_env = true,
			       .prepare = confine,
			       .context = draft->task.project.dir };

	if (program.argv.len == 0 && installed_find_git(&program, err) < 0) {
		installed_free(&program);
		return -1;
	}
	/* If git is a wrapper script, run the real program with the script's library paths. */
	str_replace(&git->argv.items[0], program.argv.items[0]);
	strv_extend(&git->env, strv_array(&program.env));
	spawn.argv = strv_array(&git->argv);
	spawn.env = strv_array(&git->env);
	return spawn_capture(&spawn, io, err);
}

int git_query_split(const struct draft *draft, const char *const *command, char separator,
		    struct strv *pieces, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = GIT_QUERY_TIMEOUT_MS };
	AUTO(git_free) struct git git = { 0 };
	int status;

	git_for_store(SANDBOX_CLONE_DIR, &git);
	strv_extend(&git.argv, command);
	status = run_confined(draft, &git, &io, err);
	if (status < 0)
		return -1;
	buf_chomp(&io.errors);
	if (status > FOUND_NOTHING || (status != 0 && io.errors.len > 0))
		return err_set(err, "git %s failed with status %d: %s", command[0], status,
			       buf_str(&io.errors));
	strv_split(pieces, buf_str(&io.out), io.out.len, separator);
	return 0;
}

int git_query(const struct draft *draft, const char *const *command, const struct strv *revs,
	      struct strv *lines, struct err *err)
{
	AUTO(strv_free) struct strv args = { 0 };

	strv_extend(&args, command);
	if (revs)
		strv_extend(&args, strv_array(revs));
	return git_query_split(draft, strv_array(&args), '\n', lines, err);
}
