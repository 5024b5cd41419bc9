/* vmrun: finds the subcommand, runs it, and turns its result into an exit status. */
#include <signal.h>

#include "commit.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "vmrun/cli/args/help.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/complete/complete.h"
#include "vmrun/state/store/known_stores.h"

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
	known_stores_refresh(&call.places);
	return command->run(&call, err);
}

static int dispatch(const char *name, const char *const *args)
{
	struct err err;
	const struct command *command = command_find(commands, name, &err);
	int status;

	if (!command) {
		err_add_line(&err, "See them all with: vmrun --help");
		return say_failure(&err, EXIT_MISUSE);
	}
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
		puts("vmrun " VMRUN_VERSION " (commit " VMRUN_COMMIT ")");
		return EXIT_SUCCESS;
	}
	if (str_eq(argv[1], COMPLETE_COMMAND)) {
		complete_print(commands, (const char *const *)argv + 2);
		return EXIT_SUCCESS;
	}
	return dispatch(argv[1], (const char *const *)argv + 2);
}
