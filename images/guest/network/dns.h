/* The guest's name server. It answers from the table of names alone, and asks nobody. No I/O. */
#pragma once

#include "common/base/buf.h"
#include "images/guest/network/names.h"

/*
 * Puts the reply to a query in reply, which stays empty if none is due. own_name is the guest's
 * host name. Fails, with a reply that says so, if the table has no room for the name.
 */
int dns_answer(struct names *names, const char *own_name, const void *query, size_t len,
	       struct buf *reply, struct err *err);
