/* Git's pkt-line framing: four hex digits of length, then the payload. Trusts no sender. */
#pragma once

#include "common/base/buf.h"
#include "common/base/cursor.h"

#define PKTLINE_HEADER_LEN 4
#define PKTLINE_MAX 65520 /* with the header */
#define PKTLINE_FLUSH "0000"

struct pktline {
	bool is_flush;
	struct cursor text; /* the payload, less one final newline */
};

/* Returns 1 and consumes a packet, 0 if more bytes are needed, or -1. */
int pktline_parse(struct cursor *in, struct pktline *out, struct err *err);

/* Appends a packet that holds text, cut short if it does not fit, and a newline. */
void pktline_append(struct buf *out, const char *text);
