/*
 * Turns a mirror's answer into the guest's: with no login or token in it, and with the mirror's
 * links to itself leading back to the broker. Packages stay as they are, byte for byte. No I/O.
 */
#pragma once

#include "bridge/broker/mirror.h"
#include "bridge/broker/rewrite.h"

/* A shorter secret is not masked: it would turn up by chance, and spoil what was downloaded. */
#define PAGE_SECRET_MIN 10

struct page {
	/* The caller sets these. */
	struct buf *out;
	bool last;            /* the connection closes after it */
	bool is_cargo_config; /* it is a Cargo index's config.json */

	int status; /* 0 until the head has gone out */
	bool is_chunked;
	struct rewrite rewrite;
};

/* Masks the mirror's secrets, and the credentials in a value of Authorization. */
void page_add_masks(struct rewrite *rewrite, const struct mirror *mirror, const char *sent);

/* sent is the value of the login's header in the request that this answers. */
void page_send_head(struct page *page, const struct mirror *mirror, const char *sent,
		    const struct http_message *answer);

/* Consumes piece. Until the last piece, the guest can tell that the page was cut short. */
void page_send_body(struct page *page, struct buf *piece, bool is_last);

void page_free(struct page *page);
