/* Each operation writes the body of its reply and returns 0, or returns a negative errno. */
#include "bridge/shares/fs.h"

#include <fcntl.h>
#include <sys/statfs.h>
#include <time.h>

#include "bridge/shares/dirents.h"
#include "bridge/shares/handles.h"
#include "bridge/shares/host_files.h"
#include "bridge/shares/symlinks.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"

#define PROTOCOL_MINOR 35 /* the first with FOPEN_NOFLUSH */
#define GUEST_PAGE_BYTES 4096
#define READ_AHEAD_BYTES (4 * REQUEST_READ_MAX)
#define BACKGROUND_REQUESTS_MAX 64

/* AUTO_INVAL_DATA is what lets a file that is held open see a rewrite at the same size. */
#define WANTED_FEATURES                                                                            \
	(FUSE_ASYNC_READ | FUSE_AUTO_INVAL_DATA | FUSE_CACHE_SYMLINKS | FUSE_DO_READDIRPLUS |      \
	 FUSE_MAX_PAGES | FUSE_PARALLEL_DIROPS)

struct fs {
	struct host_files files;
	struct nix_store nix_store;
	struct nodes nodes;
	struct handles handles;
	struct inode_map inodes;
};

struct fs *fs_new(const char *root, const struct hide_policy *policy, size_t nodes_max,
		  struct err *err)
{
	AUTO_FD int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct identity identity;
	struct statx st;
	struct fs *fs;

	if (fd < 0 || statx_fd(fd, &st) < 0) {
		err_sys(err, "cannot open %s", root);
		return NULL;
	}
	identity = identity_of(&st);
	fs = xcalloc(1, sizeof(*fs));
	fs->files = (struct host_files){ fd, decider_new(policy, fd), &fs->nix_store };
	fd = -1;
	nodes_init(&fs->nodes, &identity, nodes_max);
	handles_init(&fs->handles, &fs->files, &fs->nodes);
	return fs;
}

void fs_reset(struct fs *fs)
{
	handles_clear(&fs->handles);
	nodes_clear(&fs->nodes);
}

void fs_free(struct fs *fs)
{
	fs_reset(fs);
	decider_free(fs->files.decider);
	nix_store_free(&fs->nix_store);
	close(fs->files.root);
	free(fs);
}

static int put(struct vhost_buffers *out, const void *data, size_t len)
{
	return vhost_buffers_write(out, data, len) ? 0 : -EINVAL;
}

static int serve_init(struct fs *fs, uint32_t offered, struct vhost_buffers *out)
{
	struct fuse_init_out reply = {
		.major = FUSE_KERNEL_VERSION,
		.minor = PROTOCOL_MINOR,
		.max_readahead = READ_AHEAD_BYTES,
		.flags = offered & WANTED_FEATURES,
		.max_background = BACKGROUND_REQUESTS_MAX,
		.congestion_threshold = BACKGROUND_REQUESTS_MAX,
		.max_write = GUEST_PAGE_BYTES,
		.time_gran = 1,
		.max_pages = REQUEST_READ_MAX / GUEST_PAGE_BYTES,
	};

	fs_reset(fs);
	return put(out, &reply, sizeof(reply));
}

static int serve_batch_forget(struct fs *fs, struct cursor forgets)
{
	struct fuse_forget_one one;

	while (cursor_copy(&forgets, &one, sizeof(one))) {
		struct node *node = nodes_find(&fs->nodes, one.nodeid);

		if (node)
			nodes_forget(&fs->nodes, node, one.nlookup);
	}
	return 0;
}

static int serve_lookup(struct fs *fs, struct node *dir, const char *name,
			struct vhost_buffers *out)
{
	struct statx st;
	AUTO_FD int fd = node_is_dir(dir) ? host_files_locate(&fs->files, dir, &st) : -ENOTDIR;
	struct dirents dirents = { &fs->files, &fs->nodes, &fs->inodes, dir, fd };
	struct fuse_entry_out reply;
	int result = fd < 0 ? fd : dirents_look_up(&dirents, name, &reply);

	return result < 0 ? result : put(out, &reply, sizeof(reply));
}

static int examine(struct fs *fs, struct node *node, struct statx *st)
{
	/* An open file may have no name left. */
	if (node->handles > 0) {
		int fd = handles_fd(&fs->handles, node);

		return fd < 0 ? fd : host_files_fstat(node, fd, st);
	}
	return host_files_stat(&fs->files, node, st);
}

static int serve_getattr(struct fs *fs, struct node *node, struct vhost_buffers *out)
{
	struct fuse_attr_out reply = { .attr_valid = nix_store_holds(node) ? NIX_STORE_VALID_S
									   : ATTR_VALID_S };
	struct statx st;
	int result = examine(fs, node, &st);

	if (result < 0)
		return result;
	reply.attr = attr_for_guest(&fs->inodes, &st);
	return put(out, &reply, sizeof(reply));
}

static int serve_readlink(struct fs *fs, struct node *node, struct vhost_buffers *out)
{
	struct statx st;
	AUTO_FD int fd =
		S_ISLNK(node->identity.type) ? host_files_locate(&fs->files, node, &st) : -EINVAL;
	AUTO(buf_free) struct buf target = { 0 };
	int result = fd < 0 ? fd : symlinks_read(fs->files.root, fd, "", &target);

	return result < 0 ? result : put(out, target.data, target.len);
}

static int serve_statfs(struct fs *fs, struct node *node, struct vhost_buffers *out)
{
	struct statx st;
	AUTO_FD int fd = host_files_locate(&fs->files, node, &st);
	struct fuse_statfs_out reply;
	struct statfs host;

	if (fd < 0)
		return fd;
	if (fstatfs(fd, &host) < 0)
		return -errno;
	reply.st = (struct fuse_kstatfs){
		.blocks = host.f_blocks,
		.bfree = host.f_bfree,
		.bavail = host.f_bavail,
		.files = host.f_files,
		.ffree = host.f_ffree,
		.bsize = host.f_bsize,
		.frsize = host.f_frsize,
		.namelen = NAME_MAX,
	};
	return put(out, &reply, sizeof(reply));
}

static int serve_open(struct fs *fs, struct node *node, mode_t type, struct vhost_buffers *out)
{
	struct fuse_open_out reply = { .fh = node->id, .open_flags = FOPEN_NOFLUSH };
	struct statx st;
	int result = node->identity.type == type ? handles_open(&fs->handles, node, &st) : -EINVAL;

	if (result < 0)
		return result;
	if (S_ISREG(type)) {
		uint64_t version = attr_version(&st, time(NULL));

		if (version != 0 && version == node->cached_version)
			reply.open_flags |= FOPEN_KEEP_CACHE;
		node->cached_version = version;
	}
	return put(out, &reply, sizeof(reply));
}

static int serve_read(struct fs *fs, struct node *node, const struct request *request,
		      struct vhost_buffers *out)
{
	int fd = handles_fd(&fs->handles, node);
	int64_t size = fd < 0 ? fd : host_files_readable_size(&fs->files, node, fd);
	struct iovec iov[VHOST_CHAIN_MAX];
	uint64_t left;
	size_t count;
	ssize_t len;

	if (size < 0)
		return (int)size;
	/* The guest takes a short read for the end of the file. */
	if (request->read.size > out->len)
		return -EINVAL;
	/* Read no further than the size that was searched for a private key. */
	left = size - MIN((uint64_t)size, (uint64_t)request->read.offset);
	count = vhost_buffers_peek(out, MIN(request->read.size, left), iov);
	len = TEMP_FAILURE_RETRY(preadv(fd, iov, count, request->read.offset));
	if (len < 0)
		return -errno;
	vhost_buffers_skip(out, len);
	return 0;
}

static int serve_readdir(struct fs *fs, struct node *dir, const struct request *request,
			 struct vhost_buffers *out)
{
	int fd = node_is_dir(dir) ? handles_fd(&fs->handles, dir) : -ENOTDIR;
	struct dirents dirents = { &fs->files, &fs->nodes, &fs->inodes, dir, fd };

	if (fd < 0)
		return fd;
	return request->read.size > out->len ? -EINVAL : dirents_list(&dirents, request, out);
}

static int serve_node(struct fs *fs, const struct request *request, struct vhost_buffers *out)
{
	struct node *node = nodes_find(&fs->nodes, request->node_id);

	if (!node)
		return -ESTALE;
	switch (request->opcode) {
	case FUSE_LOOKUP:
		return serve_lookup(fs, node, request->name, out);
	case FUSE_FORGET:
		nodes_forget(&fs->nodes, node, request->forget_count);
		return 0;
	case FUSE_GETATTR:
		return serve_getattr(fs, node, out);
	case FUSE_READLINK:
		return serve_readlink(fs, node, out);
	case FUSE_STATFS:
		return serve_statfs(fs, node, out);
	case FUSE_OPEN:
		return serve_open(fs, node, S_IFREG, out);
	case FUSE_OPENDIR:
		return serve_open(fs, node, S_IFDIR, out);
	case FUSE_READ:
		return serve_read(fs, node, request, out);
	case FUSE_READDIR:
	case FUSE_READDIRPLUS:
		return serve_readdir(fs, node, request, out);
	case FUSE_RELEASE:
	case FUSE_RELEASEDIR:
		return handles_close(&fs->handles, node);
	default:
		return -ENOSYS;
	}
}

static int serve(struct fs *fs, const struct request *request, struct vhost_buffers *out)
{
	if (request->refusal)
		return request->refusal;
	switch (request->opcode) {
	case FUSE_INIT:
		return serve_init(fs, request->init_flags, out);
	case FUSE_DESTROY:
		fs_reset(fs);
		return 0;
	case FUSE_BATCH_FORGET:
		return serve_batch_forget(fs, request->forgets);
	default:
		return serve_node(fs, request, out);
	}
}

size_t fs_serve(struct fs *fs, struct cursor bytes, struct vhost_buffers *reply)
{
	struct fuse_out_header header;
	struct iovec header_iov[sizeof(header)];
	struct vhost_buffers header_room;
	size_t room = reply->len;
	struct request request;

	if (!request_decode(bytes, &request))
		return 0;
	if (!request_wants_reply(&request)) {
		serve(fs, &request, reply);
		return 0;
	}
	if (!vhost_buffers_split(reply, sizeof(header), header_iov, &header_room))
		return 0;
	header.unique = request.unique;
	header.error = serve(fs, &request, reply);
	header.len = header.error ? sizeof(header) : room - reply->len;
	vhost_buffers_write(&header_room, &header, sizeof(header));
	return header.len;
}
