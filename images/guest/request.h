/* What the host can ask for. Trusts the host. Each request has a process to itself. */
#pragma once

#include "common/base/err.h"

/* Reads one request from sock, carries it out and answers. May give up root to do so. */
void request_serve(int sock);

/* Answers MSG_FAILED. */
void request_refuse(int sock, const struct err *cause);
