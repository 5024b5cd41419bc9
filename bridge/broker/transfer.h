/*
 * One request on its way to its upstream, with the key, and the response on its way back. Each
 * direction pauses when its far end falls behind. This is the only place where a key is sent.
 */
#pragma once

#include "bridge/broker/curl_pool.h"
#include "bridge/broker/request.h"
#include "bridge/broker/response.h"
#include "bridge/broker/setup.h"

/* How much may wait for a slow reader, in each direction, before the writer is held up. */
#define TRANSFER_BACKLOG_MAX (64 << 10)

/* The only deadline: once connected, a response may take as long as the guest cares to wait. */
#define TRANSFER_CONNECT_TIMEOUT_MS 30000L

struct transfer;

/*
 * Sends request, whose head is done, and takes its body as that grows. Fills response. wake is made
 * active whenever either has changed, and at the end. All must outlive the transfer.
 */
struct transfer *transfer_start(struct pool *pool, const struct upstream *upstream,
				struct request *request, struct response *response,
				struct event *wake, struct err *err);

/*
 * Resumes what can go on. Returns 1 once the response is whole, 0 until then, or -1. The error may
 * quote the upstream, so mask it.
 */
int transfer_advance(struct transfer *transfer, struct err *err);

/* Closes the connection to the upstream, unless the transfer ran to its end. Takes NULL too. */
void transfer_free(struct transfer *transfer);
