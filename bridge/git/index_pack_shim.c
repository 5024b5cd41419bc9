#include "bridge/git/index_pack_shim.h"

#include <signal.h>
#include <sys/socket.h>

#include "bridge/git/hooks.h"
#include "bridge/git/pack_limits.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/text/say.h"
#include "common/text/units.h"

#define CHUNK 65536

/* receive-pack has read the pack's header itself, and passes it on as --pack_header=2,COUNT. */
static bool expects_pack(char **argv, uint64_t *objects)
{
	for (; *argv; argv++) {
		const char *header = str_after(*argv, "--pack_header=");
		const char *comma = header ? strchr(header, ',') : NULL;

		if (comma)
			return units_parse_u64(comma + 1, objects);
	}
	return false;
}

/* Copies the pack to git. If git stops reading, this succeeds, so that git's own error is shown. */
static int relay(struct pack_limits *limits, int to_git, struct err *err)
{
	AUTO(buf_free) struct buf chunk = { 0 };

	for (;;) {
		int ended;

		if (fd_read_some(STDIN_FILENO, &chunk, CHUNK) <= 0)
			return err_set(err, "the pack was cut short");
		ended = pack_limits_feed(limits, cursor_over(chunk.data, chunk.len), err);
		if (ended < 0)
			return -1;
		if (fd_write_all(to_git, chunk.data, chunk.len) < 0 || ended)
			return 0;
		buf_truncate(&chunk, 0);
	}
}

/*
 * Returns git's status, or -1. The sandbox allows no kill(), so after a refusal git ends when we
 * do. Git is given our end of its input too, so that it sees no EOF to complain of before that.
 */
static int receive(char **argv, uint64_t objects, struct err *err)
{
	AUTO(pack_limits_free) struct pack_limits limits = { 0 };
	AUTO_FD int to_git = -1;
	int ends[2];
	pid_t pid;

	if (pack_limits_start(&limits, objects, err) < 0)
		return -1;
	/* Not a pipe, which would wake us for every 4 KiB that git reads. */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot create a socket pair");
	to_git = ends[1];
	pid = spawn_start(&(struct spawn){ .argv = (const char *const *)argv,
					   .fds = { ends[0], STDOUT_FILENO, STDERR_FILENO, to_git },
					   .fd_count = 4 },
			  err);
	close(ends[0]);
	if (pid < 0 || relay(&limits, to_git, err) < 0)
		return -1;
	return spawn_wait(pid, err);
}

int index_pack_shim_run(char **argv)
{
	static char git[] = "git";
	uint64_t objects;
	struct err err;
	int status;

	setenv("GIT_EXEC_PATH", REAL_GIT_DIR, 1);
	setenv("PATH", REAL_GIT_DIR, 1);
	argv[0] = git;
	if (!expects_pack(argv, &objects)) {
		execvp(git, argv);
		err_sys(&err, "cannot run git");
		return say_failure(&err, 1);
	}
	signal(SIGPIPE, SIG_IGN);
	status = receive(argv, objects, &err);
	if (status < 0)
		hook_refuse(&err);
	return status < 0 ? 1 : status;
}
