/*
 * How the supervisor talks to vmrun-broker, which adds a key to the guest's HTTP requests and
 * passes them to that key's one upstream. It exits 0 when the link closes; otherwise it says why,
 * and exits 1.
 *
 * A broker serves either secrets or package mirrors, as its first message says.
 */
#pragma once

#include "common/wire/msg.h"

#define BROKER_PROGRAM "vmrun-broker"
#define BROKER_LINK_FD 3

enum {
	/*
	 * The first message for secrets, answered with MSG_DONE or MSG_FAILED.
	 *   ca                                 the certificates to trust, as PEM
	 *   http_proxy, https_proxy, no_proxy  the host's, if it has them
	 * and for each secret, in order:
	 *   name, upstream  an https URL, perhaps with a path
	 *   header, prefix, key  the broker sends "HEADER: PREFIXKEY"
	 *   and what request_filter_write() adds
	 */
	BROKER_SETUP = MSG_FIRST_FREE,

	/* index: of a secret, or a mirror_stream. Carries a stream. There is no answer. */
	BROKER_STREAM,

	/* From the worker, for each request: name, method, path (with no query), and status or
	 * error; and dropped, if so many reports before it found the link full. */
	BROKER_REQUEST,

	/*
	 * The first message for mirrors, and again whenever the rules change. There is no answer.
	 *   rule...   see net_rules_format()
	 *   group...  the groups whose mirrors are to be forgotten; other words are ignored
	 */
	BROKER_RULES,

	/*
	 * The one call on a stream from the launcher. Replaces the mirrors of the groups in it.
	 *   ca           the certificates to trust, as PEM
	 *   tls_host...  the hosts of the local origins that are https. The answer then has
	 *                certificate: what the guest is to trust for them, as PEM
	 * and for each mirror, in order, with an empty value for what it lacks:
	 *   group, kind
	 *   url            http or https, and ends with a slash; only what is below it is served
	 *   local          the origin by which the guest's tools know the URL's server
	 *   header, login  the broker sends "HEADER: LOGIN"
	 *   refresh_token  what a registry's token server takes in place of a login
	 *   secrets        what is masked in every answer, one to a line
	 *   proxy          the URL of the proxy that leads to it
	 */
	BROKER_MIRRORS,
};

enum mirror_stream {
	BROKER_FROM_GUEST,
	BROKER_FROM_LAUNCHER,
};

enum mirror_kind {
	MIRROR_FILES,    /* holds no link to itself */
	MIRROR_PAGES,    /* its HTML and JSON may */
	MIRROR_CARGO,    /* its config.json may */
	MIRROR_REGISTRY, /* a container registry; the URL ends with /v2/ */
};
