#include "bridge/vsock/table.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/limits/limits.h"

/* Streams that the host opens come from ports with this bit, far from those that it serves. */
#define HOST_PORT_BIT (UINT32_C(1) << 30)

void table_init(struct table *table, struct event_base *base, struct event *wake, size_t count_max)
{
	*table = (struct table){ .base = base, .wake = wake, .count_max = count_max };
	TAILQ_INIT(&table->need_socket);
	TAILQ_INIT(&table->have_output);
}

static size_t bucket_of(struct ports ports)
{
	return (ports.host ^ ports.guest) % TABLE_BUCKETS;
}

struct table_entry *table_find(const struct table *table, struct ports ports)
{
	struct table_entry *entry;

	LIST_FOREACH(entry, &table->buckets[bucket_of(ports)], in_bucket) {
		const struct stream *stream = &entry->stream;

		if (stream->ports.host == ports.host && stream->ports.guest == ports.guest &&
		    stream->state != STREAM_DETACHED)
			return entry;
	}
	return NULL;
}

static void move_to_queue(struct table_entry *entry, struct table_queue *queue)
{
	if (entry->queue == queue)
		return;
	if (entry->queue)
		TAILQ_REMOVE(entry->queue, entry, in_queue);
	if (queue)
		TAILQ_INSERT_TAIL(queue, entry, in_queue);
	entry->queue = queue;
}

static void remove_entry(struct table_entry *entry)
{
	move_to_queue(entry, NULL);
	LIST_REMOVE(entry, in_bucket);
	entry->table->count--;
	if (event_initialized(&entry->readable)) {
		event_del(&entry->readable);
		event_del(&entry->writable);
	}
	stream_free(&entry->stream);
	free(entry);
}

static void on_socket(evutil_socket_t sock, short what, void *context)
{
	struct table_entry *entry = context;

	(void)sock;
	if (what & EV_READ)
		stream_on_readable(&entry->stream);
	else
		stream_on_writable(&entry->stream);
	event_active(entry->table->wake, 0, 0);
	table_update(entry);
}

/*
 * Edge-triggered: a socket stays readable while the guest gives no credit, and for ever after EOF.
 */
static void watch_socket(struct table_entry *entry)
{
	struct event_base *base = entry->table->base;
	int sock = entry->stream.sock;

	if (!event_initialized(&entry->readable)) {
		event_assign(&entry->readable, base, sock, EV_READ | EV_ET | EV_PERSIST, on_socket,
			     entry);
		event_assign(&entry->writable, base, sock, EV_WRITE | EV_ET | EV_PERSIST, on_socket,
			     entry);
		event_add(&entry->readable, NULL);
	}
	if (entry->stream.backlog.len > 0)
		event_add(&entry->writable, NULL);
	else
		event_del(&entry->writable);
}

void table_update(struct table_entry *entry)
{
	const struct stream *stream = &entry->stream;

	if (stream_is_finished(stream)) {
		remove_entry(entry);
	} else if (stream->state == STREAM_OFFERED) {
		move_to_queue(entry, &entry->table->need_socket);
	} else {
		watch_socket(entry);
		move_to_queue(entry, stream_has_output(stream) ? &entry->table->have_output : NULL);
	}
}

void table_end_turn(struct table_entry *entry)
{
	move_to_queue(entry, NULL);
	table_update(entry);
}

static void add_entry(struct table *table, struct stream stream)
{
	struct table_entry *entry = xcalloc(1, sizeof(*entry));

	entry->stream = stream;
	entry->table = table;
	LIST_INSERT_HEAD(&table->buckets[bucket_of(stream.ports)], entry, in_bucket);
	table->count++;
	table_update(entry);
}

bool table_add_from_guest(struct table *table, const struct packet *request)
{
	if (table->count >= table->count_max - table->count_max / TABLE_HOST_FRACTION) {
		limit_report(LIMIT_STREAMS);
		return false;
	}
	add_entry(table, stream_from_guest(request));
	return true;
}

bool table_add_from_host(struct table *table, uint32_t guest_port, int sock)
{
	struct ports ports = { .guest = guest_port };
	AUTO_FD int owned = sock;

	if (table->count >= table->count_max) {
		limit_report(LIMIT_STREAMS);
		return false;
	}
	do
		ports.host = HOST_PORT_BIT | (++table->last_host_port % HOST_PORT_BIT);
	while (table_find(table, ports));
	add_entry(table, stream_from_host(ports, take_fd(&owned)));
	return true;
}

/* visit may free the entry that it is given. */
static void visit_all(struct table *table, void (*visit)(struct table_entry *entry))
{
	for (size_t i = 0; i < TABLE_BUCKETS; i++) {
		struct table_entry *next;

		for (struct table_entry *at = LIST_FIRST(&table->buckets[i]); at; at = next) {
			next = LIST_NEXT(at, in_bucket);
			visit(at);
		}
	}
}

void table_detach(struct table_entry *entry)
{
	stream_detach(&entry->stream);
	table_update(entry);
}

void table_detach_all(struct table *table)
{
	visit_all(table, table_detach);
}

void table_free(struct table *table)
{
	visit_all(table, remove_entry);
}
