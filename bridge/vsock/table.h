/*
 * All the streams of one VM: finds them by their ports, watches their sockets, and queues those
 * that wait for something. Limits how many there are, whatever the guest asks for.
 */
#pragma once

#include <event2/event_struct.h>
#include <sys/queue.h>

#include "bridge/vsock/stream.h"

/* One stream in this many is kept for the host to open, so that it can always reach the guest. */
#define TABLE_HOST_FRACTION 16
#define TABLE_BUCKETS 256

struct table_entry {
	struct stream stream;
	struct table *table;
	struct event readable;
	struct event writable;

	LIST_ENTRY(table_entry) in_bucket;
	struct table_queue *queue; /* the queue that it waits in, or NULL */
	TAILQ_ENTRY(table_entry) in_queue;
};

TAILQ_HEAD(table_queue, table_entry);

struct table {
	struct event_base *base;
	struct event *wake;
	size_t count;
	size_t count_max;
	uint32_t last_host_port;
	LIST_HEAD(, table_entry) buckets[TABLE_BUCKETS];

	struct table_queue need_socket; /* opened by the guest, and not yet accepted */
	struct table_queue have_output; /* with a packet for the guest */
};

/* base must support EV_ET. wake is made active whenever a socket has changed a stream. */
void table_init(struct table *table, struct event_base *base, struct event *wake, size_t count_max);

/* The stream that the guest knows by these ports, or NULL. */
struct table_entry *table_find(const struct table *table, struct ports ports);

/* These return false if the table is full. The second takes over sock either way. */
bool table_add_from_guest(struct table *table, const struct packet *request);
bool table_add_from_host(struct table *table, uint32_t guest_port, int sock);

/*
 * Call this after every change to a stream. It requeues the entry, or frees it if it is finished.
 */
void table_update(struct table_entry *entry);

/* Moves a stream to the back of its queue, and updates it. */
void table_end_turn(struct table_entry *entry);

/* Ends the guest's side of one stream, or of all, and updates the table. */
void table_detach(struct table_entry *entry);
void table_detach_all(struct table *table);

void table_free(struct table *table);
