#include "vmrun/task/launch/follow.h"

#include <errno.h>
#include <unistd.h>

#include "common/text/say.h"
#include "vmrun/state/link/survey.h"
#include "vmrun/state/store/prompts.h"
#include "vmrun/task/client/leave.h"
#include "vmrun/task/client/save.h"
#include "vmrun/task/launch/timings.h"

/* Longer than all of the supervisor's shutdown time-outs together. */
#define STOP_TIMEOUT_MS (40 * 60 * 1000)

int follow_crashed(const char *task, const char *why, struct err *err)
{
	err_set(err, "task %s crashed: %s", task, why);
	return err_hint(err,
			"Its disk is kept. Save its work with 'vmrun rescue %s', or go on with "
			"'vmrun resume %s'.",
			task, task);
}

int follow_save_failed(const char *task, const char *why, struct err *err)
{
	err_set(err, "the work of task %s could not be saved: %s", task, why);
	return err_hint(
		err,
		"Its disk is kept. Try 'vmrun resume %s' or 'vmrun rescue [--tar FILE] %s', or "
		"give it up with 'vmrun discard --force %s'.",
		task, task, task);
}

void follow_say_left_behind(const char *task, const char *left_behind)
{
	if (left_behind)
		say("not saved from task %s: %s", task, left_behind);
}

/* Waits for a VM that is shutting down, and tells the user if its last save is slow. */
static int await_end(struct control *control, const char *task, int timeout_ms, struct err *err)
{
	int64_t deadline = clock_deadline(timeout_ms);

	if (control_await_end(control, SAVING_PATIENCE_MS, err) == 0)
		return 0;
	if (err->code != ETIMEDOUT)
		return -1;
	saving_say_waiting(task);
	return control_await_end(control, clock_left_ms(deadline), err);
}

int follow_check_end(const struct control *control, const char *task, struct err *err)
{
	const struct msg *ended = &control->ended;

	if (ended->type != CONTROL_ENDED && control->away)
		return control_lost(control, err);
	if (ended->type != CONTROL_ENDED)
		return follow_crashed(task, "its supervisor was killed", err);
	if (msg_get(ended, "shortage"))
		say("%s", msg_get(ended, "shortage"));
	prompts_say_waiting(task, msg_get_u64(ended, "waiting", 0), false);
	/* For the warning, if the cause is that its machine's disk is full. */
	if (control->away && (msg_get(ended, "error") || msg_get(ended, "save_error")))
		survey_tasks(control->places, control->away, 1);
	if (msg_get(ended, "error"))
		return follow_crashed(task, msg_get(ended, "error"), err);
	if (msg_get(ended, "save_error"))
		return follow_save_failed(task, msg_get(ended, "save_error"), err);
	/* Unsaved files are lost only on discard. Until then, keep a script's stderr clean. */
	if (msg_get_u64(ended, "discarded", 0) || isatty(STDERR_FILENO))
		follow_say_left_behind(task, msg_get(ended, "left_behind"));
	if (msg_get_u64(ended, "discarded", 0) && control->away)
		leave_if_over(control->places, task);
	return 0;
}

int follow_to_end(struct control *control, const char *task, struct err *err)
{
	const struct msg *ended = &control->ended;
	uint64_t exit_code;

	if ((await_end(control, task, NO_TIMEOUT, err) < 0 && err->code != EPIPE) ||
	    follow_check_end(control, task, err) < 0)
		return -1;
	if (msg_get_u64(ended, "timed_out", 0))
		say("task %s was stopped by its time-out", task);
	if (msg_get_u64(ended, "cut_off", 0))
		say("warning: task %s was stopped while its output was not being read, so the end "
		    "of that is missing here; see: vmrun logs %s",
		    task, task);
	exit_code = msg_get_u64(ended, "exit_code", UINT64_MAX);
	if (exit_code > EXIT_CODE_MAX)
		return err_set(err, "task %s was stopped, and its command left no exit status",
			       task);
	return (int)exit_code;
}

/* A terminal can be drawn again after a link has broken, but a pipe would get some bytes twice. */
static bool can_rejoin(const struct control *control, enum session_mode mode)
{
	return control->away && (mode == SESSION_ON_TERMINAL || mode == SESSION_BACK_ON_TERMINAL);
}

static int rejoin(struct control *control, struct err *err)
{
	say("the connection to %s was lost; trying again", control->away->machine);
	if (control_reconnect(control, err) == 0)
		return control_call(control, &(struct msg){ .type = CONTROL_ATTACH }, NULL, err);
	return err->code == LINK_UNREACHABLE ? control_lost(control, err) : -1;
}

int follow_session(struct control *control, const char *task, enum session_mode mode,
		   bool *shown_all, struct err *err)
{
	struct session_end end;
	int status;

	while (session_relay(control->fd, mode, &end, err) < 0) {
		if (err->code != EPIPE)
			return -1;
		if (!can_rejoin(control, mode))
			return follow_to_end(control, task, err);
		if (rejoin(control, err) < 0)
			return -1;
		mode = SESSION_BACK_ON_TERMINAL;
	}
	timings_mark("command");
	if (end.kind == SESSION_DETACHED) {
		say("task %s goes on. Return to it with: vmrun attach %s", task, task);
		return end.status;
	}
	if (end.kind == SESSION_INTERRUPTED)
		control->ended = end.last;
	status = follow_to_end(control, task, err);
	if (shown_all)
		*shown_all = !end.output_lost && !msg_get_u64(&control->ended, "cut_off", 0);
	timings_mark("ending");
	/* Only on a terminal: a script may expect nothing but the command's own stderr. */
	if (status >= 0 && isatty(STDERR_FILENO) && !msg_get_u64(&control->ended, "discarded", 0))
		say("task %s has ended. Next: vmrun review %s, then vmrun discard %s", task, task,
		    task);
	return status;
}

int follow_stop(struct control *control, const char *task, struct err *err)
{
	if (control_call(control, &(struct msg){ .type = CONTROL_STOP }, NULL, err) == 0 &&
	    await_end(control, task, control->timeout_ms ?: STOP_TIMEOUT_MS, err) == 0)
		return 0;
	return err->code == ESRCH || err->code == EPIPE ? 0 : -1;
}
