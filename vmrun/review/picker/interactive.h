/* The interactive pick: a question for each item, an overview, and then the messages. */
#pragma once

#include "vmrun/review/pick/publish.h"
#include "vmrun/review/picker/progress.h"

enum pick_ending {
	PICK_LEFT,
	PICK_READY,      /* the choices and messages can be published */
	PICK_NOTES_ONLY, /* the user wants to send the notes, and to commit nothing yet */
};

/* Saves after every change. Returns an enum pick_ending or -1. The terminal is then as it was. */
int interactive_pick(struct pick *pick, struct progress *progress, const struct target *target,
		     struct err *err);

/* Shows the notes as a message. Returns 1 if the user wants it sent, 0 if not, or -1. */
int interactive_offer_notes(struct notes *notes, const char *task, struct err *err);
