/*
 * Syncs what git has written in the checkout, so that it survives a crash after vmrun has deleted
 * its own copy. Git syncs the content of files, since we set core.fsync, but never the folders that
 * name them. Each function also covers what an earlier vmrun wrote before it was killed.
 */
#pragma once

#include "vmrun/state/checkout/checkout.h"

/* Git holds the lock of a ref for an instant, and itself waits 100 ms for one. */
#define DURABLE_LOCK_STALE_S 2

/* Call these before a ref names the objects. durable_object() is for a loose object. */
int durable_packs(const struct checkout *checkout, struct err *err);
int durable_object(const struct checkout *checkout, const char *id, struct err *err);

/* name is the full name of a ref, or of a folder of refs. Deletions are synced too. */
int durable_refs(const struct checkout *checkout, const char *name, struct err *err);

/*
 * Removes the lock file that a killed git left on a ref, which would block the ref for good. It
 * first waits until the lock is DURABLE_LOCK_STALE_S old. Only for refs that vmrun writes.
 */
void durable_unlock_ref(const struct checkout *checkout, const char *name);
