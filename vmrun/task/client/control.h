/*
 * The command line's end of a control connection. It trusts a supervisor on this machine. For a
 * task on another, the connection runs through a link, and what comes on it counts as the guest's
 * words.
 */
#pragma once

#include "common/wire/channel.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"
#include "vmrun/vm/control/protocol.h"

struct control {
	int fd;
	int timeout_ms; /* for an answer, or for the VM to stop; 0 for as long as either can take */
	struct msg ended; /* the CONTROL_ENDED, once it has come */

	/* Only for a task on another machine. */
	const struct places *places;
	struct task *away;
	bool is_watched; /* from the caller, before it connects: see vmrun/state/link/watch.h */
};

/* clang-format off */
#define CONTROL_INIT { .fd = -1 }
/* clang-format on */

/* Starts a supervisor in one of protocol.h's roles. It shares lock, that of the VM's folder. */
int control_launch(const struct places *places, const char *role, const char *operand, int lock,
		   struct control *out, struct err *err);

/* Connects to a task's supervisor. err->code is ESRCH if it has none. */
int control_connect(const struct places *places, const char *name, struct control *out,
		    struct err *err);

/* Says that the connection is to that task on another machine, and moves *task into it. */
void control_set_away(struct control *control, const struct places *places, struct task *task);

/* For a connection to another machine that broke: opens it anew, as control_connect() would. */
int control_reconnect(struct control *control, struct err *err);

/* The error for a connection to another machine that broke. Returns -1. */
int control_lost(const struct control *control, struct err *err);

/* Sends a request and waits for MSG_DONE. reply may be NULL. If the VM ends first, says why. */
int control_call(struct control *control, const struct msg *request, struct msg *reply,
		 struct err *err);

/* Sends a request that has no fields, and returns the descriptor that its answer carries. */
int control_open(struct control *control, enum control_message type, struct err *err);

/* Waits for the guest, and returns a stream to it that is good for one request. */
int control_open_guest(struct control *control, struct err *err);

/* Makes one request of the guest. If that fails because the VM ended, says why it did. */
int control_call_guest(struct control *control, const struct msg *request, struct msg *reply,
		       int timeout_ms, struct err *err);

/*
 * For a failed exchange with the guest. If its stream broke because the VM ended, replaces err with
 * why the VM did. Returns -1.
 */
int control_explain(struct control *control, struct err *err);

/* Waits, for as long as the command runs, until the VM begins to end or is out of reach. */
void control_await_ending(struct control *control);

/*
 * Waits until the task needs the user, for a later turn than after; see CONTROL_AWAIT_TURN. Returns
 * that turn, or 0 once the VM begins to end or is out of reach.
 */
uint64_t control_await_turn(struct control *control, uint64_t after);

/* Waits for control->ended, and then for the supervisor to be gone. */
int control_await_end(struct control *control, int timeout_ms, struct err *err);

/* Hangs up on a supervisor whose launch has failed, and waits for it to be gone. */
void control_abandon(struct control *control);

/* Kills the supervisor, and so the whole VM. Not for the launcher. */
int control_kill(struct control *control, struct err *err);

void control_close(struct control *control);
