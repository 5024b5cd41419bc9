#include "bridge/broker/front.h"

#include <arpa/inet.h>
#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <string.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"

#define TLS_HANDSHAKE_RECORD 0x16
#define X509_VERSION 3
#define SERIAL_LEN 16
#define DAY_S (24L * 60 * 60)
#define VALID_DAYS 3650

DEFINE_AUTO(struct gnutls_x509_privkey_int, gnutls_x509_privkey_deinit)
DEFINE_AUTO(struct gnutls_x509_crt_int, gnutls_x509_crt_deinit)
DEFINE_AUTO(struct gnutls_certificate_credentials_st, gnutls_certificate_free_credentials)

static bool add_host(gnutls_x509_crt_t certificate, const char *host)
{
	uint8_t address[sizeof(struct in6_addr)];
	unsigned len = inet_pton(AF_INET, host, address) == 1    ? sizeof(struct in_addr)
		       : inet_pton(AF_INET6, host, address) == 1 ? sizeof(struct in6_addr)
								 : 0;

	return gnutls_x509_crt_set_subject_alt_name(certificate,
						    len ? GNUTLS_SAN_IPADDRESS : GNUTLS_SAN_DNSNAME,
						    len ? (const void *)address : host,
						    len ?: strlen(host), GNUTLS_FSAN_APPEND) == 0;
}

static bool fill_in(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key,
		    const struct strv *hosts)
{
	uint8_t serial[SERIAL_LEN] = { 1 }; /* the first byte keeps it positive */
	time_t now = time(NULL);

	for (size_t i = 0; i < hosts->len; i++)
		if (!add_host(certificate, hosts->items[i]))
			return false;
	return gnutls_rnd(GNUTLS_RND_NONCE, serial + 1, sizeof(serial) - 1) == 0 &&
	       gnutls_x509_crt_set_serial(certificate, serial, sizeof(serial)) == 0 &&
	       gnutls_x509_crt_set_version(certificate, X509_VERSION) == 0 &&
	       gnutls_x509_crt_set_dn(certificate, "CN=vmrun mirrors", NULL) == 0 &&
	       gnutls_x509_crt_set_activation_time(certificate, now - DAY_S) == 0 &&
	       gnutls_x509_crt_set_expiration_time(certificate, now + VALID_DAYS * DAY_S) == 0 &&
	       gnutls_x509_crt_set_basic_constraints(certificate, false, -1) == 0 &&
	       gnutls_x509_crt_set_key(certificate, key) == 0 &&
	       gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0) == 0;
}

int front_certify(struct front_certificates *certificates, const struct strv *hosts,
		  struct buf *pem, struct err *err)
{
	AUTO(gnutls_certificate_free_credentials_ptr) gnutls_certificate_credentials_t shown = NULL;
	AUTO(gnutls_x509_privkey_deinit_ptr) gnutls_x509_privkey_t key = NULL;
	AUTO(gnutls_x509_crt_deinit_ptr) gnutls_x509_crt_t certificate = NULL;
	gnutls_datum_t text;

	if (gnutls_x509_privkey_init(&key) < 0 || gnutls_x509_crt_init(&certificate) < 0 ||
	    gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA,
					 GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0) < 0 ||
	    !fill_in(certificate, key, hosts) ||
	    gnutls_certificate_allocate_credentials(&shown) < 0 ||
	    gnutls_certificate_set_x509_key(shown, &certificate, 1, key) < 0 ||
	    gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &text) < 0)
		return err_set(err, "cannot make a certificate for the guest's side of a mirror");
	buf_append(pem, text.data, text.size);
	gnutls_free(text.data);
	certificates->items =
		xreallocarray(certificates->items, certificates->len + 1, sizeof(void *));
	certificates->items[certificates->len++] = take_ptr(&shown);
	return 0;
}

void front_certificates_free(struct front_certificates *certificates)
{
	for (size_t i = 0; i < certificates->len; i++)
		gnutls_certificate_free_credentials(certificates->items[i]);
	free(certificates->items);
	*certificates = (struct front_certificates){ 0 };
}

/* Gives a result of GnuTLS the form of a system call's. */
static ssize_t as_system_call(ssize_t result)
{
	if (result >= 0)
		return result;
	errno = result == GNUTLS_E_AGAIN ? EAGAIN : EPROTO;
	return -1;
}

/* No HTTP request starts with the byte that TLS does. Returns as recv() does. */
static ssize_t begin(struct front *front)
{
	const struct front_certificates *shown = front->certificates;
	uint8_t first;
	ssize_t len = recv(front->sock, &first, 1, MSG_PEEK);

	front->has_begun = len > 0;
	if (len <= 0 || first != TLS_HANDSHAKE_RECORD)
		return len;
	if (gnutls_init(&front->tls, GNUTLS_SERVER | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL) < 0 ||
	    gnutls_set_default_priority(front->tls) < 0 ||
	    gnutls_credentials_set(front->tls, GNUTLS_CRD_CERTIFICATE,
				   shown->items[shown->len - 1]) < 0)
		return as_system_call(GNUTLS_E_INTERNAL_ERROR);
	gnutls_transport_set_int(front->tls, front->sock);
	return len;
}

ssize_t front_receive(struct front *front, struct buf *out, size_t len)
{
	ssize_t result = front->has_begun || front->certificates->len == 0 ? 1 : begin(front);

	if (result <= 0)
		return result;
	if (!front->tls) {
		result = fd_read_some(front->sock, out, len);
		front->has_begun |= result > 0;
		return result;
	}
	if (!front->has_shaken_hands && as_system_call(gnutls_handshake(front->tls)) < 0)
		return -1;
	front->has_shaken_hands = true;
	result = as_system_call(gnutls_record_recv(front->tls, buf_reserve(out, len), len));
	buf_commit(out, MAX(result, 0));
	return result;
}

ssize_t front_send(struct front *front, const struct buf *data)
{
	if (front->tls)
		return as_system_call(gnutls_record_send(front->tls, data->data, data->len));
	return send(front->sock, data->data, data->len, MSG_NOSIGNAL);
}

void front_shut_down(struct front *front)
{
	/* Each response says where it ends, so it does no harm if there is no room for this. */
	if (front->has_shaken_hands)
		gnutls_bye(front->tls, GNUTLS_SHUT_WR);
	shutdown(front->sock, SHUT_WR);
}

void front_close(struct front *front)
{
	if (front->tls)
		gnutls_deinit(front->tls);
	close(front->sock);
}
