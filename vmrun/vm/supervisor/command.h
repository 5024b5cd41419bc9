/*
 * The session of the task's command. The supervisor holds it, not the terminal that launched it, so
 * the command lives on when that goes. Its output is logged, and passed to whoever has joined.
 */
#pragma once

#include "vmrun/vm/supervisor/peer.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* request has the fields of GUEST_RUN. */
int command_start(struct supervisor *sup, const struct msg *request, struct err *err);

/* Answers a CONTROL_ATTACH, and replays the recent output. */
int command_greet(struct supervisor *sup, struct peer *newcomer, struct err *err);

/* Passes on a client's input, resize or signal. */
void command_take(struct supervisor *sup, const struct msg *msg);

/* Reads the command's output only as fast as the clients do. Call it when that may have changed. */
void command_pace(struct supervisor *sup);

bool command_is_running(const struct supervisor *sup);
bool command_has_started(const struct supervisor *sup);
