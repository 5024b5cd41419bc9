/* Runs the real, sandboxed worker. The test plays its supervisor, its guest and its servers. */
#pragma once

#include "tests/unit/support/test.h"

#include <sys/types.h>

#include "bridge/egress/protocol.h"

#define RIG_TIMEOUT_MS 20000
#define RIG_ESTABLISHED "HTTP/1.1 200 Connection established\r\n\r\n"

#define rig_test(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

struct server {
	int listener;
	unsigned port;
	char at[sizeof("127.0.0.1:65535")];
};

extern struct rig {
	pid_t pid;
	int link;
	struct server a;
	struct server b;
	struct msg event;
} rig;

int rig_set_up(void **state);
int rig_tear_down(void **state);
/* Starts the worker anew with a hard limit on descriptors. */
void rig_restart(int fds_max);

/* Sets a policy from "key=value" fields that '|' separates. Skips the events before its answer. */
PRINTF_LIKE(1) void rig_policy(const char *fmt, ...);
/* Asserts the type of the next event, and leaves it in rig.event. */
void rig_expect_event(uint32_t type);

/* The sockets that these return last until the test ends. */
int rig_guest(void);
int rig_accept(const struct server *server);
bool rig_is_called(const struct server *server);
/* Returns the guest's end of a tunnel to rig.a, and sets *server to the other. */
int rig_tunnel(int *server);

PRINTF_LIKE(2) void rig_send(int sock, const char *fmt, ...);
PRINTF_LIKE(2) void rig_expect(int sock, const char *fmt, ...);
void rig_expect_bytes(int sock, const struct buf *bytes);
/* All that comes until the end, valid until the next call. */
const char *rig_rest(int sock);

/* Appends a ClientHello for name, or for none if NULL, in records of up to record_len bytes. */
void rig_hello(struct buf *out, const char *name, size_t record_len);
