#include "bridge/shares/request.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stddef.h>

#include "common/base/str.h"

/* The version that virtio-fs arrived with. No structure that we use has changed its size since. */
#define PROTOCOL_MINOR_MIN 31

bool request_name_is_plain(const char *name)
{
	return *name && !strchr(name, '/') && !str_eq(name, ".") && !str_eq(name, "..");
}

bool request_wants_reply(const struct request *request)
{
	return request->opcode != FUSE_FORGET && request->opcode != FUSE_BATCH_FORGET &&
	       request->opcode != FUSE_INTERRUPT;
}

static bool writes(uint32_t opcode)
{
	switch (opcode) {
	case FUSE_COPY_FILE_RANGE:
	case FUSE_CREATE:
	case FUSE_FALLOCATE:
	case FUSE_LINK:
	case FUSE_MKDIR:
	case FUSE_MKNOD:
	case FUSE_REMOVEXATTR:
	case FUSE_RENAME:
	case FUSE_RENAME2:
	case FUSE_RMDIR:
	case FUSE_SETATTR:
	case FUSE_SETXATTR:
	case FUSE_SYMLINK:
	case FUSE_TMPFILE:
	case FUSE_UNLINK:
	case FUSE_WRITE:
		return true;
	default:
		return false;
	}
}

static int decode_init(struct cursor body, struct request *out)
{
	struct fuse_init_in in;

	/* Older kernels send no more than this. */
	if (!cursor_copy(&body, &in, offsetof(struct fuse_init_in, flags2)))
		return -EINVAL;
	if (in.major != FUSE_KERNEL_VERSION || in.minor < PROTOCOL_MINOR_MIN)
		return -EPROTO;
	out->init_flags = in.flags;
	return 0;
}

static int decode_lookup(struct cursor body, struct request *out)
{
	if (!cursor_string(&body, &out->name) || !request_name_is_plain(out->name))
		return -EINVAL;
	return strlen(out->name) > NAME_MAX ? -ENAMETOOLONG : 0;
}

static int decode_forget(struct cursor body, struct request *out)
{
	struct fuse_forget_in in;

	if (!cursor_copy(&body, &in, sizeof(in)))
		return -EINVAL;
	out->forget_count = in.nlookup;
	return 0;
}

static int decode_batch_forget(struct cursor body, struct request *out)
{
	struct fuse_batch_forget_in in;

	if (!cursor_copy(&body, &in, sizeof(in)) ||
	    !cursor_bytes(&body, in.count * sizeof(struct fuse_forget_one), &out->forgets))
		return -EINVAL;
	return 0;
}

static int decode_open(struct cursor body)
{
	struct fuse_open_in in;

	if (!cursor_copy(&body, &in, sizeof(in)))
		return -EINVAL;
	return (in.flags & O_ACCMODE) != O_RDONLY || (in.flags & O_TRUNC) ? -EROFS : 0;
}

static int decode_read(struct cursor body, struct request *out)
{
	struct fuse_read_in in;

	if (!cursor_copy(&body, &in, sizeof(in)) || in.offset > INT64_MAX ||
	    in.size > REQUEST_READ_MAX)
		return -EINVAL;
	out->read.offset = in.offset;
	out->read.size = in.size;
	return 0;
}

static int decode_body(struct cursor body, struct request *out)
{
	switch (out->opcode) {
	case FUSE_INIT:
		return decode_init(body, out);
	case FUSE_LOOKUP:
		return decode_lookup(body, out);
	case FUSE_FORGET:
		return decode_forget(body, out);
	case FUSE_BATCH_FORGET:
		return decode_batch_forget(body, out);
	case FUSE_OPEN:
	case FUSE_OPENDIR:
		return decode_open(body);
	case FUSE_READ:
	case FUSE_READDIR:
	case FUSE_READDIRPLUS:
		return decode_read(body, out);
	case FUSE_DESTROY:
	case FUSE_GETATTR:
	case FUSE_READLINK:
	case FUSE_RELEASE:
	case FUSE_RELEASEDIR:
	case FUSE_STATFS:
		return 0; /* the node says all that we need */
	default:
		return -ENOSYS; /* which the guest remembers, so FLUSH or GETXATTR comes once */
	}
}

bool request_decode(struct cursor bytes, struct request *out)
{
	struct fuse_in_header header;
	struct cursor body;

	if (!cursor_copy(&bytes, &header, sizeof(header)))
		return false;
	*out = (struct request){
		.opcode = header.opcode,
		.unique = header.unique,
		.node_id = header.nodeid,
	};
	if (writes(header.opcode))
		out->refusal = -EROFS;
	else if (header.len < sizeof(header) ||
		 !cursor_bytes(&bytes, header.len - sizeof(header), &body))
		out->refusal = -EINVAL;
	else
		out->refusal = decode_body(body, out);
	return true;
}
