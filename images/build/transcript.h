/*
 * Follows a build's output: it tells which step was reached, and keeps the last lines for an error.
 */
#pragma once

#include "common/base/buf.h"

#define TRANSCRIPT_LINES 12
#define TRANSCRIPT_LINE_MAX 150 /* as quoted; all the lines must fit in a struct err */

/* A zeroed struct is an empty one. */
struct transcript {
	const char *step; /* in the user's words; NULL before the first */
	struct buf partial;
	char *lines[TRANSCRIPT_LINES]; /* a ring */
	size_t line_count;
};

void transcript_feed(struct transcript *transcript, const char *data, size_t len);

/* The latest whole line, less any credentials in URLs; empty before the first. */
const char *transcript_last_line(const struct transcript *transcript);

/* Adds the last lines to err, less any credentials in URLs. Returns -1. */
int transcript_quote(struct transcript *transcript, struct err *err);

void transcript_free(struct transcript *transcript);
