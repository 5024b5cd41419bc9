/*
 * The real vmrun-broker, with the test as its supervisor, its guest and its upstream. socat, on
 * loopback, takes the TLS off and hands each connection to the test.
 */
#pragma once

#include "common/wire/msg.h"
#include "tests/unit/support/test.h"

#define RIG_KEY "sk-real-0123"
#define RIG_MASKED "************"
#define RIG_PROXIED_HOST "upstream.test"

/* The secrets, by index. */
enum {
	RIG_GOOD,       /* below /base */
	RIG_WRONG_NAME, /* the same server, by an address that its certificate lacks */
	RIG_UNTRUSTED,
	RIG_CLOSED,   /* nothing listens */
	RIG_PROXIED,  /* RIG_PROXIED_HOST, through rig.proxy */
	RIG_NAMED,    /* RIG_GOOD, as localhost */
	RIG_FILTERED, /* RIG_GOOD, for POST /json with no "url", and PUT /raw */
	RIG_SECRETS,
};

struct rig {
	pid_t broker;
	int link;
	int upstream; /* listeners */
	int proxy;
	int tls_port;
};

extern struct rig rig;

/* For the group, and for each test. */
int rig_start_servers(void **state);
int rig_stop_servers(void **state);
int rig_start_broker(void **state);
int rig_stop_broker(void **state);

/* A new connection from the guest. */
int rig_connect(int secret);
int rig_accept(int listener);

void rig_send(int sock, const char *text);
/* Asserts that exactly this comes next. */
void rig_expect(int sock, const char *text);
/* Reads through the first end or, if that is NULL, to the close. Valid until the next call. */
const char *rig_read(int sock, const char *end);
/* The next BROKER_REQUEST, as "NAME METHOD PATH STATUS-OR-ERROR". Valid until the next call. */
const char *rig_report(void);
