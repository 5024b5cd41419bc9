/*
 * The messages of `tell`, while the supervisor owns them: which is next, and when one counts as
 * delivered. They are delivered only in a boot that `tell` has started or spoken to.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/prompts.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* Takes a CONTROL_TELL. */
int messages_tell(struct supervisor *sup, const struct msg *request, struct msg *answer,
		  struct err *err);

/* The launcher's command is about to start: notes the prompt or message that it has. */
int messages_on_start(struct supervisor *sup, struct err *err);

/* An interactive agent gets the next message typed in, whenever it is ready for one. */
void messages_on_running(struct supervisor *sup);
void messages_on_report(struct supervisor *sup, bool needs_user);
void messages_on_pasted(struct supervisor *sup);

/* If the command cannot have had its message, that waits again. */
void messages_on_exit(struct supervisor *sup, int status);

/* Whether there is a message to deliver when the command's turn is over. */
bool messages_have_next(const struct supervisor *sup);

/* The turn is over. If the agent may not have had its message, that waits again. */
void messages_end_turn(struct supervisor *sup, bool delivered);

/* The message whose command is to run now, or NULL. It is valid until the next call here. */
const struct prompt *messages_begin_turn(struct supervisor *sup);

size_t messages_count_waiting(const struct supervisor *sup);
