/*
 * How the supervisor talks to vmrun-broker, which adds a key to the guest's HTTP requests and
 * passes them to that key's one upstream. It exits 0 when the link closes; otherwise it says why,
 * and exits 1.
 */
#pragma once

#include "common/wire/msg.h"

#define BROKER_PROGRAM "vmrun-broker"
#define BROKER_LINK_FD 3

enum {
	/*
	 * The first message, answered with MSG_DONE or MSG_FAILED.
	 *   ca                                 the certificates to trust, as PEM
	 *   http_proxy, https_proxy, no_proxy  the host's, if it has them
	 * and for each secret, in order:
	 *   name, upstream  an https URL, perhaps with a path
	 *   header, prefix, key  the broker sends "HEADER: PREFIXKEY"
	 *   and what request_filter_write() adds
	 */
	BROKER_SETUP = MSG_FIRST_FREE,

	/* index: of a secret. Carries a stream from the guest. There is no answer. */
	BROKER_STREAM,

	/* From the worker, for each request: name, method, path (with no query), and status or
	 * error; and dropped, if so many reports before it found the link full. */
	BROKER_REQUEST,
};
