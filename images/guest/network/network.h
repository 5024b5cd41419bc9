/*
 * Sets the guest's tools up for the network. The settings are files in dir, which is in memory, so
 * that every boot starts afresh and a full disk is no obstacle. The disk gets only links.
 */
#pragma once

#include "common/wire/msg.h"

/* Applies the fields of a GUEST_NETWORK, other than secrets. The caller holds a lock. */
int network_configure(const char *dir, const char *etc_dir, const struct msg *request,
		      struct err *err);

/* Replaces resolv.conf in etc_dir. */
int network_set_name_server(const char *dir, const char *etc_dir, const char *address,
			    struct err *err);

/* Lets commands see a change to the certificates in etc_dir. */
int network_refresh_bundle(const char *dir, const char *etc_dir, struct err *err);

/* Appends the variables that a command needs: none before the first network_configure(). */
void network_environment(const char *dir, struct strv *env);
