/*
 * The broker's end of a guest's connection. It speaks TLS if the guest starts to, and if there is a
 * certificate to show. That lets npm keep a mirror's real https URL, which its lock files hold.
 */
#pragma once

#include <gnutls/gnutls.h>
#include <stdbool.h>

#include "common/base/buf.h"
#include "common/base/strv.h"

/* Self-signed, and made in memory. Only this task's guest trusts them. */
struct front_certificates {
	gnutls_certificate_credentials_t
		*items; /* the last is shown; connections may use the rest */
	size_t len;
};

/* Makes the certificate for these host names and addresses, and appends it to pem. */
int front_certify(struct front_certificates *certificates, const struct strv *hosts,
		  struct buf *pem, struct err *err);

/* Every front must have been closed. */
void front_certificates_free(struct front_certificates *certificates);

struct front {
	int sock; /* it does not block */
	const struct front_certificates *certificates;

	bool has_begun;
	gnutls_session_t tls; /* NULL for plain HTTP */
	bool has_shaken_hands;
};

/* As fd_read_some() and send(). After EAGAIN, send again with data that starts the same. */
ssize_t front_receive(struct front *front, struct buf *out, size_t len);
ssize_t front_send(struct front *front, const struct buf *data);

/* Tells the guest that nothing follows. */
void front_shut_down(struct front *front);
void front_close(struct front *front);
