/* Finds where a guest's request asks to go, and writes it out for the next hop. No I/O. */
#pragma once

#include "bridge/egress/host_proxy.h"
#include "bridge/http/message.h"

/* Finds the destination of a CONNECT or of an absolute URL. */
int request_destination(const struct http_message *request, struct endpoint *to, struct err *err);

/* Checks that the Host header of a request, other than a CONNECT, names the destination. */
int request_check_host(const struct http_message *request, const struct endpoint *to,
		       struct err *err);

/* Checks a request that the guest sent inside its tunnel to a destination. */
int request_check_tunnelled(const struct http_message *request, const struct endpoint *to,
			    struct err *err);

/* Appends the head of a request that has passed its checks. proxy is NULL for the server itself. */
void request_write(const struct http_message *request, const struct endpoint *to,
		   const struct host_proxy *proxy, struct buf *out);
