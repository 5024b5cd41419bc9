#include "vmrun/task/launch/slow_request.h"

#include <poll.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "images/build/progress.h"

#define QUIET_MS 5000

static bool stays_silent(int stream, int for_ms, int64_t deadline)
{
	int64_t until = MIN(clock_deadline(for_ms), deadline);

	return clock_wait_fd(stream, POLLIN, until) < 0 && errno == ETIMEDOUT && until < deadline;
}

static void show_wait(int stream, int64_t deadline, const char *phase)
{
	AUTO_FREE char *label = xasprintf("waiting for the guest: %s", phase);
	AUTO(progress_end) struct progress progress = { 0 };

	if (!stays_silent(stream, QUIET_MS, deadline))
		return;
	progress_step(&progress, label);
	while (stays_silent(stream, PROGRESS_TICK_MS, deadline))
		progress_tick(&progress);
}

int slow_request_call(struct control *control, const struct msg *request, struct msg *reply,
		      int timeout_ms, const char *phase, struct err *err)
{
	AUTO_FD int stream = control_open_guest(control, err);
	int64_t deadline = clock_deadline(timeout_ms);

	if (stream < 0)
		return -1;
	if (channel_send(stream, request, err) < 0)
		return control_explain(control, err);
	/* Only on a terminal: a script may expect nothing but the command's own stderr. */
	if (isatty(STDERR_FILENO))
		show_wait(stream, deadline, phase);
	if (channel_recv(stream, reply, clock_left_ms(deadline), err) < 0)
		return control_explain(control, err);
	return msg_expect(reply, MSG_DONE, err);
}
