/* Control connections: the launcher's, and those that come through the task's socket. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/vm/supervisor/supervisor.h"

void clients_init(struct supervisor *sup);

/* Takes over the launcher's connection. */
void clients_add_launcher(struct supervisor *sup, int launcher);
int clients_listen(struct supervisor *sup, struct err *err);

/* Answers the clients that wait for the guest to boot, or for its command to start. */
void clients_on_ready(struct supervisor *sup);

/* Answers the clients that wait for new network rules to take effect. */
void clients_on_rules_applied(struct supervisor *sup);

/* Answers the client that waits for a snapshot. */
void clients_on_snapshot(struct supervisor *sup, const struct msg *reply);

/* Answers the clients that wait for the task to need the user, if it does. */
void clients_on_turn(struct supervisor *sup);

/* Answers the clients that wait for the VM to begin to end. */
void clients_on_ending(struct supervisor *sup);

/* Sends a message to every client in the command's session, and throttles the command. */
void clients_broadcast(struct supervisor *sup, const struct msg *msg);

/* True while a client has too much output unread. */
bool clients_are_behind(const struct supervisor *sup);

/* Sends every client the CONTROL_ENDED, and leaves the event loop once all have taken it. */
void clients_send_ended(struct supervisor *sup, const struct msg *ended);
