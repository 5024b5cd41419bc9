/*
 * The session of the task's command. The supervisor holds it, so the command outlives the terminal
 * that launched it. Its output is logged, and passed to the clients that have joined. If a
 * message waits when the command succeeds, the work is saved, and the session goes on with the
 * command that delivers it.
 */
#pragma once

#include "vmrun/vm/supervisor/peer.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* request has the fields of GUEST_RUN. */
int command_start(struct supervisor *sup, const struct msg *request, struct err *err);

/* Answers a CONTROL_ATTACH, and replays the recent output. */
int command_attach(struct supervisor *sup, struct peer *client, struct err *err);

/* Passes on a client's input, resize or signal. */
void command_forward(struct supervisor *sup, const struct msg *msg);

/* Pauses the command's output while a client is behind. Call it when that may have changed. */
void command_throttle(struct supervisor *sup);

bool command_is_running(const struct supervisor *sup);
bool command_has_started(const struct supervisor *sup);

/* Whether the agent is running on a terminal, where it takes its messages. */
bool command_is_interactive_agent(const struct supervisor *sup);
