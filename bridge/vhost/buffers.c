/* Copying to and from a chain's buffers. Their bounds are checked; their content is the guest's. */
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "bridge/vhost/device.h"

/* Splits up to len bytes off the first buffer. */
static struct iovec take_piece(struct vhost_buffers *buffers, size_t len)
{
	struct iovec *first = buffers->iov;
	struct iovec piece = { first->iov_base, MIN(len, first->iov_len) };

	first->iov_base = (char *)first->iov_base + piece.iov_len;
	first->iov_len -= piece.iov_len;
	buffers->len -= piece.iov_len;
	if (first->iov_len == 0) {
		buffers->iov++;
		buffers->count--;
	}
	return piece;
}

bool vhost_buffers_read(struct vhost_buffers *from, void *out, size_t len)
{
	if (len > from->len)
		return false;
	for (size_t done = 0; done < len;) {
		struct iovec piece = take_piece(from, len - done);

		memcpy((char *)out + done, piece.iov_base, piece.iov_len);
		done += piece.iov_len;
	}
	/* Or the compiler could read the original again in place of the copy. */
	atomic_signal_fence(memory_order_seq_cst);
	return true;
}

bool vhost_buffers_write(struct vhost_buffers *to, const void *data, size_t len)
{
	if (len > to->len)
		return false;
	for (size_t done = 0; done < len;) {
		struct iovec piece = take_piece(to, len - done);

		memcpy(piece.iov_base, (const char *)data + done, piece.iov_len);
		done += piece.iov_len;
	}
	return true;
}

bool vhost_buffers_skip(struct vhost_buffers *buffers, size_t len)
{
	if (len > buffers->len)
		return false;
	while (len > 0)
		len -= take_piece(buffers, len).iov_len;
	return true;
}

size_t vhost_buffers_peek(const struct vhost_buffers *buffers, size_t len, struct iovec *out)
{
	size_t count = 0;

	for (; count < buffers->count && len > 0; count++) {
		out[count] = buffers->iov[count];
		out[count].iov_len = MIN(len, out[count].iov_len);
		len -= out[count].iov_len;
	}
	return count;
}

bool vhost_buffers_split(struct vhost_buffers *buffers, size_t len, struct iovec *storage,
			 struct vhost_buffers *front)
{
	/* No buffer is empty, so len bytes lie in at most len of them. */
	size_t count = vhost_buffers_peek(buffers, len, storage);

	if (!vhost_buffers_skip(buffers, len))
		return false;
	*front = (struct vhost_buffers){ .iov = storage, .count = count, .len = len };
	return true;
}
