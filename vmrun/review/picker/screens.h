/* What an interactive pick shows. Each function appends whole lines to a page. */
#pragma once

#include "common/text/units.h"
#include "vmrun/review/picker/dialog.h"
#include "vmrun/review/picker/items.h"
#include "vmrun/review/picker/notes.h"

/* The rows that a screen needs around an item's patch. */
#define SCREENS_FRAME_ROWS 9

/* As in "commit 2" or "skipped". */
struct short_text screens_choice_name(int choice);

void screens_error(struct page *page, const struct err *err);

/* The item's place in the whole, its file, its flag, and its choice if it has one. */
void screens_heading(struct page *page, const struct pick *pick, size_t index, size_t columns);

/* The first line of each note on the item. */
void screens_notes(struct page *page, const struct notes *notes, const struct item *item);

/* Takes from a rendered patch as much as fits, and says how much is left. */
void screens_patch(struct page *page, struct cursor *patch, struct window_size room);

/* How many items each commit has so far. */
void screens_totals(struct page *page, const struct pick *pick);

void screens_overview(struct page *page, const struct pick *pick, size_t columns);
void screens_help(struct page *page);
