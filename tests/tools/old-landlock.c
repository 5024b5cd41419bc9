/*
 * old-landlock ABI COMMAND...: runs a command, and all that it starts, as if the kernel's Landlock
 * were of that version, or absent for 0. The question is answered from outside, so that vmrun needs
 * no switch that weakens it. A kernel enforces only the rights that a program asks for.
 */
#include <err.h>
#include <errno.h>
#include <linux/landlock.h>
#include <poll.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/wire/channel.h"

/* Returns once no process has the filter. */
static void answer(int listener, long abi)
{
	struct pollfd watch = { .fd = listener, .events = POLLIN };

	while (poll(&watch, 1, -1) > 0 && !(watch.revents & POLLHUP)) {
		struct seccomp_notif *request;
		struct seccomp_notif_resp *response;

		if (seccomp_notify_alloc(&request, &response) < 0)
			return;
		if (seccomp_notify_receive(listener, request) == 0) {
			response->id = request->id;
			response->val = abi;
			response->error = abi ? 0 : -ENOSYS;
			seccomp_notify_respond(listener, response);
		}
		seccomp_notify_free(request, response);
	}
}

static int intercept(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (!filter ||
	    seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(landlock_create_ruleset), 1,
			     SCMP_A2(SCMP_CMP_EQ, LANDLOCK_CREATE_RULESET_VERSION, 0)) < 0 ||
	    seccomp_load(filter) < 0)
		errx(1, "cannot load a seccomp filter");
	return seccomp_notify_fd(filter);
}

/* The one that answers is forked before there is a filter, or it would keep that in use itself. */
int main(int argc, char **argv)
{
	int ends[2];

	if (argc < 3)
		errx(2, "usage: old-landlock ABI COMMAND...");
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		err(1, "cannot create a socket pair");
	if (fork() == 0) {
		struct msg msg = { 0 };
		struct err failure;
		int listener;

		/* A task may outlive the command, whose caller waits for its streams to close. */
		dup2(ends[0], STDIN_FILENO);
		close_range(STDOUT_FILENO, ~0U, 0);
		if (channel_recv_fd(STDIN_FILENO, &msg, &listener, NO_TIMEOUT, &failure) == 0)
			answer(listener, strtol(argv[1], NULL, 10));
		_exit(0);
	}
	if (channel_send_fd(ends[1], &(struct msg){ .type = MSG_DONE }, intercept(),
			    &(struct err){ 0 }) < 0)
		errx(1, "cannot pass on the filter's descriptor");
	execvp(argv[2], argv + 2);
	err(127, "cannot run %s", argv[2]);
}
