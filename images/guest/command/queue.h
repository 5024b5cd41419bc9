/* Bytes on their way to a descriptor that does not block. A zeroed struct is an empty queue. */
#pragma once

#include <sys/types.h>

#include "common/base/buf.h"

struct queue {
	struct buf buf; /* add to the queue by appending to this */
	size_t head;    /* how much of it has been written */
};

static inline size_t queue_len(const struct queue *queue)
{
	return queue->buf.len - queue->head;
}

/* Writes what fd takes now and returns how much that was, or -1 if it will never take more. */
ssize_t queue_flush(struct queue *queue, int fd);

/* Drops everything. The queue stays usable. */
void queue_free(struct queue *queue);
