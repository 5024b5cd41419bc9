/*
 * Makes what git has written in the checkout outlast a crash, after which ours may be the copy that
 * is gone. Git syncs the content of files, since we set core.fsync, but never the folders that name
 * them. Each of these also covers what an earlier vmrun wrote before it was killed.
 */
#pragma once

#include "vmrun/state/checkout/checkout.h"

/* Git holds the lock of a ref for an instant, and itself waits 100 ms for one. */
#define DURABLE_LOCK_STALE_S 2

/* Call these two before a ref names the objects. The second is for one that is in no pack. */
int durable_packs(const struct checkout *checkout, struct err *err);
int durable_object(const struct checkout *checkout, const char *id, struct err *err);

/* name is in full, and that of a ref or of a folder of them. Covers deletions too. */
int durable_refs(const struct checkout *checkout, const char *name, struct err *err);

/*
 * Removes the lock that a killed git left on a ref, which would block it for good. Waits until
 * one is old enough to be that. Only for refs that are ours to write.
 */
void durable_unlock_ref(const struct checkout *checkout, const char *name);
