/* Runs the user's editor, as git would choose it, in a folder that holds nothing of the guest's. */
#pragma once

#include "vmrun/review/picker/notes.h"

struct editor {
	const struct checkout *checkout;
	const char *dir; /* a private folder, which is made if need be */
};

/*
 * Lets the user write or change a commit's message. Fails, keeping the old one, if it is empty or
 * is still the template.
 */
int editor_write_message(const struct editor *editor, struct pick *pick, int commit,
			 struct err *err);

/* Lets the user write, change or remove an item's note, and saves it. */
int editor_write_note(const struct editor *editor, const struct pick *pick, size_t index,
		      struct notes *notes, struct err *err);

/*
 * Lets the user edit a hunk. text holds its lines: empty at first, and after a failure those that
 * were refused, if any, for another try. Returns 1 if the hunk changed, and 0 if not.
 */
int editor_edit_hunk(const struct editor *editor, struct pick *pick, size_t index, struct buf *text,
		     struct err *err);
