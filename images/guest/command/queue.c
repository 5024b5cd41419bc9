#include "images/guest/command/queue.h"

#include <errno.h>
#include <unistd.h>

ssize_t queue_flush(struct queue *queue, int fd)
{
	ssize_t n;

	if (queue_len(queue) == 0)
		return 0;
	n = write(fd, queue->buf.data + queue->head, queue_len(queue));
	if (n < 0)
		return errno == EAGAIN || errno == EINTR ? 0 : -1;
	queue->head += n;
	/* Moving the rest forward only now and then keeps the cost for each byte constant. */
	if (queue->head >= queue_len(queue)) {
		buf_consume(&queue->buf, queue->head);
		queue->head = 0;
	}
	return n;
}

void queue_free(struct queue *queue)
{
	buf_free(&queue->buf);
	queue->head = 0;
}
