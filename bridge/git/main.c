/*
 * vmrun-git: serves one git connection from a guest, which it does not trust. Inside its sandbox,
 * git runs this program again: as each hook, and as "git" (see index_pack_shim.h).
 */
#include <errno.h>

#include "bridge/git/hooks.h"
#include "bridge/git/index_pack_shim.h"
#include "bridge/git/server.h"
#include "common/base/str.h"
#include "common/text/say.h"

/* The hooks start inside the sandbox, where LeakSanitizer would fail them for want of /proc. */
const char *__lsan_default_options(void);
const char *__lsan_default_options(void)
{
	return "detect_leaks=0";
}

int main(int argc, char **argv)
{
	static char speaker[] = "vmrun";
	const char *role = program_invocation_short_name;
	struct server server;
	struct err err;

	if (str_eq(role, "git")) {
		program_invocation_short_name = speaker;
		return index_pack_shim_run(argv);
	}
	if (str_eq(role, "pre-receive") || str_eq(role, "proc-receive")) {
		/* The guest's `git push` shows what a hook prints, so sign it "vmrun". */
		program_invocation_short_name = speaker;
		return str_eq(role, "pre-receive") ? hook_pre_receive() : hook_proc_receive();
	}
	if (argc != 6) {
		say("this program is started by vmrun, not by hand");
		return 2;
	}
	server = (struct server){
		.command = argv[1],
		.inbox = argv[2],
		.base_objects = argv[3],
		.task_objects = argv[4],
		.partial = str_eq(argv[5], "partial"),
	};
	server_exec(&server, &err);
	return say_failure(&err, 1);
}
