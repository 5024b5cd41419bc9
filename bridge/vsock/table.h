/*
 * All the streams of one VM: finds them by their ports, watches their sockets, and lines up those
 * that wait for something. Limits how many there are, whatever the guest asks for.
 */
#pragma once

#include <event2/event_struct.h>
#include <sys/queue.h>

#include "bridge/vsock/stream.h"

/* The guest cannot open the last one in this many streams, so that the host can still reach it. */
#define TABLE_HOST_SHARE 16
#define TABLE_BUCKETS 256

struct table_entry {
	struct stream stream;
	struct table *table;
	struct event readable;
	struct event writable;

	LIST_ENTRY(table_entry) in_bucket;
	struct table_line *line; /* the one that it stands in, if any */
	TAILQ_ENTRY(table_entry) in_line;
};

TAILQ_HEAD(table_line, table_entry);

struct table {
	struct event_base *base;
	struct event *wake;
	size_t count;
	size_t count_max;
	uint32_t last_host_port;
	LIST_HEAD(, table_entry) buckets[TABLE_BUCKETS];

	struct table_line offered;  /* streams that need a socket */
	struct table_line speakers; /* streams that have output for the guest */
};

/* base must support EV_ET. wake is made active whenever a socket has changed a stream. */
void table_init(struct table *table, struct event_base *base, struct event *wake, size_t count_max);

/* The stream that the guest knows by these ports, or NULL. */
struct table_entry *table_find(const struct table *table, struct ports ports);

/* These return false if the table is full. The second takes over sock either way. */
bool table_add_from_guest(struct table *table, const struct packet *request);
bool table_add_from_host(struct table *table, uint32_t guest_port, int sock);

/* Must follow every change to a stream, and frees the entry if that has finished. */
void table_settle(struct table_entry *entry);

/* Sends a stream to the back of its line, then settles it. */
void table_end_turn(struct table_entry *entry);

/* Ends the guest's side of one stream, or of all, and settles them. */
void table_detach(struct table_entry *entry);
void table_detach_all(struct table *table);

void table_free(struct table *table);
