/* Sends and receives messages on a stream socket, blocking. A message can carry a descriptor. */
#pragma once

#include "common/os/clock.h"
#include "common/wire/msg.h"

/* How long a peer may leave a message of ours unread. */
#define CHANNEL_SEND_TIMEOUT_MS 60000

/* A connected pair of Unix stream sockets. */
int channel_pair(int *ours, int *theirs, struct err *err);

/* Never raises SIGPIPE. The caller keeps its own copy of passed_fd. */
int channel_send(int sock, const struct msg *msg, struct err *err);
int channel_send_fd(int sock, const struct msg *msg, int passed_fd, struct err *err);

/*
 * Replaces *msg with the next message, and reads nothing beyond it. err->code is EPIPE if the peer
 * has closed and ETIMEDOUT if time ran out. *passed_fd is -1 unless the message carried one.
 */
int channel_recv(int sock, struct msg *msg, int timeout_ms, struct err *err);
int channel_recv_fd(int sock, struct msg *msg, int *passed_fd, int timeout_ms, struct err *err);

/* Sends a request and waits for MSG_DONE. reply may be NULL. */
int channel_call(int sock, const struct msg *request, struct msg *reply, int timeout_ms,
		 struct err *err);
