/* Saving inside a real guest: where, as whom, and one at a time. Those that save give up root. */
#pragma once

#include "common/wire/msg.h"

#define SAVING_WAIT_MS (60 * 60 * 1000) /* for another save to end */
#define SAVING_CHECK_WAIT_MS 1000       /* after that, a save under way counts as unsaved work */

/* Makes the folders that the others need. Needs root, and keeps it. */
int saving_prepare(struct err *err);

/* Takes the task's limits from the request, so that a save knows what the host would refuse. */
int saving_set_limits(const struct msg *request, struct err *err);

/* Notes that whatever is on the disk by now is none of the task's work. */
void saving_note_start(void);

/* Follows a GUEST_CLONE that succeeded, in the same process. */
void saving_note_clone(const struct msg *request);

/* These two fill in the answers to GUEST_SAVE and GUEST_CHECK. */
int saving_save(struct msg *reply, struct err *err);
int saving_check(struct msg *reply, struct err *err);

/* A save that nobody waits for. Fails if another is under way. */
int saving_save_idly(struct err *err);
/* Whether a GUEST_SAVE is waiting or under way. Keeps root. */
bool saving_is_urgent(void);
