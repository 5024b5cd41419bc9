/* Runs save.h in a real guest: with its paths, as the agent, and one save at a time. */
#pragma once

#include "common/wire/msg.h"

#define GUEST_SAVE_WAIT_MS (60 * 60 * 1000) /* for another save to end */
#define GUEST_SAVE_CHECK_WAIT_MS 1000 /* after that, a save under way counts as unsaved work */

/* Makes the folders that saves need. Needs root, and keeps it. */
int guest_save_prepare(struct err *err);

/* Takes the task's limits from the request, so that a save knows what the host would refuse. */
int guest_save_set_limits(const struct msg *request, struct err *err);

/* Notes that whatever is on the disk by now is none of the task's work. */
void guest_save_note_start(void);

/* Call it after a GUEST_CLONE has succeeded. */
void guest_save_note_clone(const struct msg *request);

/* These answer GUEST_SAVE and GUEST_CHECK. They give up root for good, as the next one does. */
int guest_save_now(struct msg *reply, struct err *err);
int guest_save_check(struct msg *reply, struct err *err);

/* A save that nobody waits for. Fails if another save is under way. */
int guest_save_in_background(struct err *err);
/* Whether a GUEST_SAVE is waiting or under way. Keeps root. */
bool guest_save_is_urgent(void);
