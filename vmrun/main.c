/* vmrun: finds the subcommand, runs it, and turns its result into an exit status. */
#include <signal.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "common/text/suggest.h"
#include "vmrun/cli/help.h"
#include "vmrun/commands/commands.h"

/* In the order of a task's life, which is how help lists them. */
static const struct command *const commands[] = {
	&run_command,     &ls_command,     &show_command,
	&attach_command,  &exec_command,   &logs_command,
	&forward_command, &send_command,   &allow_command,
	&deny_command,    &share_command,  &unshare_command,
	&wait_command,    &stop_command,   &resume_command,
	&remote_command,  &fetch_command,  &review_command,
	&pick_command,    &rescue_command, &discard_command,
	&trust_command,   &image_command,  &standby_command,
	&gc_command,      &doctor_command, NULL,
};

static const struct command *find_command(const char *name, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	const char *near;

	for (const struct command *const *command = commands; *command; command++) {
		if (str_eq((*command)->name, name))
			return *command;
		strv_push(&names, (*command)->name);
	}
	near = suggest(name, strv_array(&names));
	err_set(err, "there is no command '%s'", name);
	if (near)
		err_hint(err, "Did you mean '%s'?", near);
	else
		err_hint(err, "See them all with: vmrun --help");
	return NULL;
}

static int invoke(const struct command *command, const char *const *args, struct err *err)
{
	AUTO(invocation_free) struct invocation call = { .command = command };

	if (invocation_parse(&call, args, err) < 0)
		return COMMAND_MISUSED;
	if (call.wants_help) {
		help_command(stdout, command);
		return EXIT_SUCCESS;
	}
	if (fd_ensure_standard_streams(err) < 0 || places_find(&call.places, err) < 0)
		return -1;
	return command->run(&call, err);
}

static int dispatch(const char *name, const char *const *args)
{
	struct err err;
	const struct command *command = find_command(name, &err);
	int status;

	if (!command)
		return say_failure(&err, EXIT_MISUSE);
	status = invoke(command, args, &err);
	/* A reader that has seen enough, such as head, is no failure. */
	if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
		status = err_sys(&err, "cannot write to standard output");
	if (status >= 0)
		return status;
	if (command->passes_status_on)
		return say_failure(&err, EXIT_VMRUN_FAILED);
	return say_failure(&err, status == COMMAND_MISUSED ? EXIT_MISUSE : EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	signal(SIGPIPE, SIG_IGN);
	/* We may inherit it ignored, and could then wait for no child. */
	signal(SIGCHLD, SIG_DFL);
	if (argc < 2) {
		help_overview(stderr, commands);
		return EXIT_MISUSE;
	}
	if (str_eq(argv[1], "help") && argc > 2)
		return dispatch(argv[2], ARGV("--help"));
	if (str_eq(argv[1], "help") || str_eq(argv[1], "--help") || str_eq(argv[1], "-h")) {
		help_overview(stdout, commands);
		return EXIT_SUCCESS;
	}
	if (str_eq(argv[1], "--version")) {
		puts("vmrun " VMRUN_VERSION);
		return EXIT_SUCCESS;
	}
	return dispatch(argv[1], (const char *const *)argv + 2);
}
