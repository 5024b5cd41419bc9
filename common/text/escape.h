/* Makes text from a guest, a path or a user safe to show, and leaves ordinary text alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/buf.h"

enum escape_mode {
	ESCAPE_LINE,  /* the result is one line */
	ESCAPE_BLOCK, /* newlines and tabs stay */
};

/* Returns the length of the valid UTF-8 sequence that text starts with, or 0. */
size_t utf8_decode(const char *text, size_t len, uint32_t *code_point);
void utf8_append(struct buf *out, uint32_t code_point);

/* True for characters that control a terminal, reorder text or take no room. */
bool escape_is_deceptive(uint32_t code_point);

/*
 * Appends text, with invalid bytes and ASCII controls written as \xNN, and other deceptive
 * characters as <U+N>. Zero-width joiners and variation selectors stay where they spell something:
 * in an emoji, or within a word of a script that needs them.
 */
void escape_append(struct buf *out, const char *text, size_t len, enum escape_mode mode);

/* The same, with each escape in reverse video if highlight is set. Returns their number. */
size_t escape_append_counted(struct buf *out, const char *text, size_t len, enum escape_mode mode,
			     bool highlight);

/* escape_append() for a C string. The caller frees the result. */
char *escape_dup(const char *text, enum escape_mode mode);

/* Up to max_len bytes of text as one line, in quotes. The caller frees the result. */
char *escape_quote(const char *text, size_t max_len);

/* The length of the run at the start of text that needs no escape. */
size_t escape_plain_len(const char *text, size_t len, enum escape_mode mode);
