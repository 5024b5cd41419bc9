/* What the supervisor tells the broker at its start: each key, and the upstream that gets it. */
#pragma once

#include "bridge/request_filter/filter.h"

/* A folder that only the broker's sandbox has, and the certificates to trust within it. */
#define SETUP_SCRATCH "/trust"
#define SETUP_CA_FILE SETUP_SCRATCH "/ca.pem"

struct upstream {
	char *name;
	char *url;     /* with no slash at its end; https, for a secret */
	uint16_t port; /* the one that url leads to */
	char *header;
	char *prefix;
	char *key;
	char *proxy; /* empty if there is none */
	char *no_proxy;
	struct request_filter filter;
};

struct setup {
	struct upstream *upstreams;
	size_t count;
};

/* Checks a BROKER_SETUP, and writes its certificates to SETUP_CA_FILE. No error quotes a key. */
int setup_read(const struct msg *msg, struct setup *out, struct err *err);

/* Narrows the sandbox: TCP only to the ports of the upstreams, of the host's proxy and of DNS. */
int setup_limit_ports(const struct setup *setup, struct err *err);

/* Replaces SETUP_CA_FILE with the message's certificates. */
int setup_trust(const struct msg *msg, struct err *err);

void upstream_free(struct upstream *upstream);
void setup_free(struct setup *setup);
