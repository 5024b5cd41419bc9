#include "images/guest/clone/remote_helper.h"

#include <fcntl.h>
#include <sched.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/pump.h"
#include "common/wire/guest.h"

#define COMMAND_LEN_MAX 256
#define PIPE_BYTES (1 << 20)

/*
 * Git writes a pack a few kilobytes at a time, and each packet wakes several processes on the host.
 * So git gets a long pipe, and may fill it before we take the CPU from it.
 */
static void gather_writes(int from_git)
{
	fcntl(from_git, F_SETPIPE_SZ, PIPE_BYTES);
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
}

/* Runs until the host has finished, even if it stopped reading: its reply may say why it did. */
static int relay(int from_git, int to_git, int sock, struct err *err)
{
	AUTO(pump_free)
	struct pump pump = { {
		[PUMP_OUT] = { .from = from_git, .to = sock },
		[PUMP_BACK] = { .from = sock, .to = to_git },
	} };

	if (fd_set_nonblocking(sock) < 0 || fd_set_nonblocking(to_git) < 0)
		return err_sys(err, "cannot set up the connection");
	gather_writes(from_git);
	while (!pump.flows[PUMP_BACK].ended)
		if (pump_step(&pump, err) < 0)
			return -1;
	return 0;
}

/* Byte by byte, so as to take nothing of the stream that follows. Empty when git is done. */
static int read_command(int from_git, struct buf *line, struct err *err)
{
	ssize_t n;

	buf_truncate(line, 0);
	while ((n = fd_read_some(from_git, line, 1)) > 0 && line->data[line->len - 1] != '\n')
		if (line->len > COMMAND_LEN_MAX)
			return err_set(err, "git sent a command of over %d bytes", COMMAND_LEN_MAX);
	buf_chomp(line);
	return n < 0 ? err_sys(err, "cannot read from git") : 0;
}

static int answer(int to_git, const char *text, struct err *err)
{
	return fd_write_all(to_git, text, strlen(text)) < 0 ? err_sys(err, "cannot answer git") : 0;
}

static int dial_service(const char *service, dial_fn *dial, struct err *err)
{
	if (str_eq(service, "git-upload-pack"))
		return dial(HOST_PORT_GIT_FETCH, err);
	if (str_eq(service, "git-receive-pack"))
		return dial(HOST_PORT_GIT_PUSH, err);
	return err_set(err, "the host serves fetches and pushes, not %s", service);
}

int remote_helper_run(int from_git, int to_git, dial_fn *dial, struct err *err)
{
	AUTO(buf_free) struct buf line = { 0 };
	AUTO_FD int sock = -1;
	const char *service;

	for (;;) {
		if (read_command(from_git, &line, err) < 0)
			return -1;
		if (!str_eq(buf_str(&line), "capabilities"))
			break;
		if (answer(to_git, "connect\n\n", err) < 0)
			return -1;
	}
	if (line.len == 0)
		return 0;
	service = str_after(line.data, "connect ");
	if (!service)
		return err_set(err, "unknown command from git: %s", line.data);
	sock = dial_service(service, dial, err);
	if (sock < 0 || answer(to_git, "\n", err) < 0)
		return -1;
	return relay(from_git, to_git, sock, err);
}
