/* The one program that vmrun brings into a guest. The name that it is run by chooses its role. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "common/wire/lfs.h"
#include "images/guest/clone/lfs_filter.h"
#include "images/guest/clone/remote_helper.h"
#include "images/guest/command/reports.h"
#include "images/guest/init.h"
#include "images/guest/layout.h"
#include "images/guest/system/guest_only.h"
#include "images/guest/system/modprobe.h"
#include "images/guest/system/vsock.h"

static int run_report(const char *const *arguments)
{
	AUTO(msg_free) struct msg report = { 0 };
	struct err err;

	if (reports_parse(arguments, &report, &err) < 0 ||
	    reports_send(REPORT_SOCKET, &report, &err) < 0)
		return say_failure(&err, 1);
	return 0;
}

int main(int argc, char **argv)
{
	static char name[] = "vmrun-guest";
	struct err err;

	signal(SIGPIPE, SIG_IGN);
	if (str_eq(program_invocation_short_name, REMOTE_HELPER_NAME)) {
		if (remote_helper_run(STDIN_FILENO, STDOUT_FILENO, vsock_connect, &err) < 0)
			return say_failure(&err, 1);
		return 0;
	}
	if (str_eq(program_invocation_short_name, LFS_FILTER_NAME)) {
		if (lfs_filter_run(stdin, stdout, BASE_OBJECTS_DIR "/" LFS_DIR, &err) < 0)
			return say_failure(&err, 1);
		return 0;
	}
	if (str_eq(program_invocation_short_name, REPORT_NAME))
		return run_report((const char *const *)argv + 1);
	/* The kernel runs it as `modprobe -q -- NAME`. */
	if (str_eq(program_invocation_short_name, MODPROBE_NAME))
		return modprobe_load(argv[argc - 1], &err) < 0 ? say_failure(&err, 1) : 0;
	program_invocation_short_name = name;
	if (guest_only_claim(&err) < 0)
		return say_failure(&err, 2);
	init_run();
}
