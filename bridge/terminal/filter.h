/*
 * Makes a guest's output safe for the user's terminal. Trusts nothing, does no I/O, and gives the
 * same result however the input is cut.
 *
 * What comes out is valid UTF-8 without C1 controls, the controls BEL to SI, and the sequences that
 * allowlist.h lets through. Each call appends whole characters and whole sequences, so nothing
 * written between two calls can join with them. Filtering the result again changes nothing.
 */
#pragma once

#include "bridge/terminal/allowlist.h"

#define FILTER_CHARACTER_MAX 4

/* One for each stream. A zeroed struct is ready for output that is only watched. */
struct filter {
	struct allowlist allowlist;
	struct vt_parser parser;
	char character[FILTER_CHARACTER_MAX]; /* an unfinished one */
	size_t character_len;
};

/* Appends what may be shown of data. Holds back an unfinished character or sequence. */
void filter_feed(struct filter *filter, const void *data, size_t len, struct buf *out);
