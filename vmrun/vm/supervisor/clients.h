/* Control connections: the launcher's, and those that come through the task's socket. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/vm/supervisor/supervisor.h"

void clients_init(struct supervisor *sup);

/* Takes over the launcher's connection. */
void clients_add_launcher(struct supervisor *sup, int launcher);
int clients_listen(struct supervisor *sup, struct err *err);

/* Answers those who were waiting for the guest, or for its command to start. */
void clients_on_ready(struct supervisor *sup);

/* Answers those who were waiting for a change of rules to take effect. */
void clients_on_rules_applied(struct supervisor *sup);

/* Answers those who were waiting for the VM to begin to end. */
void clients_on_ending(struct supervisor *sup);

/* Sends a message to all who have joined the session, and keeps the command to their pace. */
void clients_broadcast(struct supervisor *sup, const struct msg *msg);

/* True while one of those is too far behind. */
bool clients_are_behind(const struct supervisor *sup);

/* Sends everyone a last message, and leaves the event loop once all have been sent theirs. */
void clients_dismiss(struct supervisor *sup, const struct msg *farewell);
