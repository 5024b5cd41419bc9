/*
 * The user's notes on items, as a message for the agent. They are kept beside an unfinished pick
 * but outlive it and their items: only sending or discarding removes them.
 */
#pragma once

#include "vmrun/review/pick/pick.h"

/* Of all the notes, with their paths. Quotes and dropped items fill the message up to its limit. */
#define NOTES_BYTES_MAX (64 << 10)
#define NOTES_MESSAGE_BYTES_MAX (100 << 10)
#define NOTES_QUOTED_LINES_MAX 12
#define NOTES_DROPPED_MAX 100

/* Every text is escaped. */
struct note {
	char *id;    /* of its item */
	char *place; /* as in "src/a.c, lines 12-15" */
	char *quote; /* the first lines that the item changes */
	char *fate;  /* as in "taken" */
	char *text;
};

struct notes {
	char *path;
	struct note *items;
	size_t len;
	struct strv dropped; /* the places of the dropped items that have no note */
};

/* Reads the notes in a pick's folder, which the caller has locked. out is freed even on failure. */
int notes_open(const char *dir, struct notes *out, struct err *err);
void notes_free(struct notes *notes);

/* The item's own note, or NULL. */
const char *notes_find(const struct notes *notes, const struct item *item);
/* Whether the note is on the item, or on the hunk that it is a part of. */
bool note_covers(const struct note *note, const struct item *item);

/* Adds, replaces or, if text is NULL, removes the item's note. Fails if the notes get too long. */
int notes_set(struct notes *notes, const struct item *item, const char *text, struct err *err);

/* Records what the pick has chosen for the items. Returns once the notes are on disk. */
int notes_save(struct notes *notes, const struct pick *pick, struct err *err);
int notes_forget(struct notes *notes, struct err *err);

/* The caller frees it. */
char *notes_message(const struct notes *notes);
