/* Reads a guest's request to the broker, and refuses what may not go to an upstream. No I/O. */
#pragma once

#include "bridge/http/message.h"

#define REQUEST_NO_BODY (-2)
#define REQUEST_CHUNKED (-1)

struct request {
	bool takes_url; /* the caller may set it: the target may be an http URL, as for a proxy */
	struct http_message http;
	int64_t body_len; /* or REQUEST_NO_BODY or REQUEST_CHUNKED; set with http.has_head */
	struct buf body;  /* with no chunk framing; the caller consumes it as it grows */
};

/* The request must not move afterwards. */
void request_init(struct request *request);

/*
 * Consumes in, as far as the request's end. On failure, http.error_status is the status to answer
 * with, and nothing more may be fed.
 */
int request_feed(struct request *request, struct buf *in, struct err *err);

/* Whether the guest's header of this name goes to an upstream that takes its key in key_header. */
bool request_passes_header(const struct request *request, const char *name, const char *key_header);

/*
 * For a request whose body has been checked as JSON: says so in Content-Type, and drops the headers
 * that could change how the upstream reads that body, or for whose account.
 */
void request_pin_to_json(struct request *request);

void request_free(struct request *request);
