/*
 * What the workers report of the guest's traffic, for the event log and the record. The guest
 * decides how much there is, so texts are cut short and each kind of event has a rate limit.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/port_map.h"
#include "vmrun/vm/supervisor/supervisor.h"

void traffic_log_init(struct supervisor *sup);

/* For an EGRESS_CONNECTED, an EGRESS_REFUSED and a BROKER_REQUEST. */
void traffic_log_connected(struct supervisor *sup, const struct msg *report);
void traffic_log_refused(struct supervisor *sup, const struct msg *report);
void traffic_log_brokered(struct supervisor *sup, const struct msg *report);

/* For a connection to a host port. It has either the address that took it, or why none did. */
void traffic_log_host_port(struct supervisor *sup, struct port_map map, const char *address,
			   const char *reason);

/* Logs how many events went beyond their rate limit, and stores what is not yet in the record. */
void traffic_log_flush(struct supervisor *sup);
