/* What an interactive pick shows. Each function appends whole lines to a page. */
#pragma once

#include "common/text/units.h"
#include "vmrun/review/picker/items.h"
#include "vmrun/review/picker/prompt.h"

/* The rows that a screen needs around an item's patch. */
#define VIEW_FRAME_ROWS 9

/* As in "commit 2" or "skipped". */
struct short_text view_choice(int choice);

void view_error(struct page *page, const struct err *err);

/* The item's place in the whole, its file, its flag, and its choice if it has one. */
void view_heading(struct page *page, const struct pick *pick, size_t index, size_t columns);

/* Takes from a rendered patch as much as fits, and says how much is left. */
void view_patch(struct page *page, struct cursor *patch, struct extent room);

/* How many items each commit has so far. */
void view_tally(struct page *page, const struct pick *pick);

void view_overview(struct page *page, const struct pick *pick, size_t columns);
void view_help(struct page *page);
