/* Finds the server name in the first bytes of a TLS connection. Trusts none of them. No I/O. */
#pragma once

#include "common/base/cursor.h"
#include "common/net/endpoint.h"

/* How many bytes the records that hold a ClientHello may take. */
#define CLIENT_HELLO_MAX (32 << 10)

enum hello_result {
	HELLO_INCOMPLETE,
	HELLO_NOT_TLS,
	HELLO_MALFORMED,
	HELLO_PARSED,
};

/* in holds all that the client has sent so far. name->host is left empty if it gives no name. */
enum hello_result client_hello_parse(struct cursor in, struct endpoint *name);
