/*
 * Joins a guest's streams to the ports of the host's loopback that the user gave it. The guest
 * names only its own port. Its bytes are copied, and never looked at.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/vm/supervisor/supervisor.h"

void host_ports_init(struct supervisor *sup);

/* Takes over a stream that the guest opened for guest_port. */
void host_ports_serve(struct supervisor *sup, uint64_t guest_port, int stream);

/* Takes a CONTROL_REVERSE_FORWARD. Returns the guest's port, or -1. */
int host_ports_open(struct supervisor *sup, const struct msg *request, struct err *err);

/* Undoes host_ports_open(), and ends the port's connections. */
void host_ports_close(struct supervisor *sup, uint16_t guest_port);
