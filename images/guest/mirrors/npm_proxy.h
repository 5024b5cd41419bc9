/*
 * The proxy that npm is set to use once a registry needs a login. npm thus keeps that registry's
 * real URL, and other programs still reach the real server.
 */
#pragma once

#include "common/base/err.h"

/*
 * Takes each client to the broker if the file GUEST_NPM_SERVERS in dir lists its server, and
 * otherwise to the host's proxy. Returns only with an error.
 */
int npm_proxy_serve(int listener, const char *dir, struct err *err);
