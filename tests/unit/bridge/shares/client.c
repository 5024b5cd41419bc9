#include "tests/unit/bridge/shares/client.h"

#include "bridge/shares/node.h"
#include "common/os/dir.h"

#define REPLY_ROOM 8192

struct fs *client_fs;
struct hide_policy client_policy;
struct buf client_reply;

void client_restart(size_t nodes_max)
{
	if (client_fs)
		fs_free(client_fs);
	client_fs = fs_new("root", &client_policy, nodes_max, &test_err);
	assert_non_null(client_fs);
}

int client_enter(void **state)
{
	if (scratch_enter(state) < 0 || dir_make(SHARE, 0700, &test_err) < 0)
		return -1;
	client_restart(NODES_MAX);
	return 0;
}

int client_leave(void **state)
{
	fs_free(take_ptr(&client_fs));
	buf_free(&client_reply);
	hide_policy_free(&client_policy);
	return scratch_leave(state);
}

void client_encode(struct buf *out, uint32_t opcode, uint64_t node, const void *body, size_t len)
{
	struct fuse_in_header header = {
		.len = sizeof(header) + len,
		.opcode = opcode,
		.unique = 77,
		.nodeid = node,
	};

	buf_append(out, &header, sizeof(header));
	if (len > 0)
		buf_append(out, body, len);
}

int client_send(const void *bytes, size_t len, size_t room)
{
	/* Exact sizes, for ASan to guard, and a seam inside the reply's header. */
	AUTO_FREE char *request = memcpy(xcalloc(MAX(len, 1), 1), bytes, len);
	AUTO_FREE char *reply = xcalloc(room, 1);
	size_t seam = MIN(room / 2, 5);
	struct iovec iov[] = { { reply, seam }, { reply + seam, room - seam } };
	struct vhost_buffers buffers = { .iov = iov, .count = ARRAY_LEN(iov), .len = room };
	size_t written = fs_serve(client_fs, cursor_over(request, len), &buffers);
	struct fuse_out_header header;

	if (written == 0)
		return NO_REPLY;
	assert_in_range(written, sizeof(header), room);
	memcpy(&header, reply, sizeof(header));
	assert_int_equal(header.len, written);
	assert_int_equal(header.unique, 77);
	buf_free(&client_reply);
	buf_append(&client_reply, reply + sizeof(header), written - sizeof(header));
	return header.error;
}

int client_call(uint32_t opcode, uint64_t node, const void *body, size_t len)
{
	AUTO(buf_free) struct buf request = { 0 };

	client_encode(&request, opcode, node, body, len);
	return client_send(request.data, request.len, REPLY_ROOM);
}

int client_lookup(uint64_t dir, const char *name)
{
	return client_call(FUSE_LOOKUP, dir, name, strlen(name) + 1);
}

int client_open(uint32_t opcode, uint64_t node)
{
	struct fuse_open_in in = { 0 };

	return client_call(opcode, node, &in, sizeof(in));
}

int client_read(uint32_t opcode, uint64_t node, uint64_t offset, uint32_t size)
{
	struct fuse_read_in in = { .offset = offset, .size = size };

	return client_call(opcode, node, &in, sizeof(in));
}

uint64_t client_node(const char *path)
{
	AUTO_FREE char *whole = xasprintf("shares/s/%s", path);
	uint64_t node = FUSE_ROOT_ID;
	char *rest = whole;

	while (rest && *rest) {
		assert_int_equal(client_lookup(node, strsep(&rest, "/")), 0);
		node = reply_as(fuse_entry_out)->nodeid;
		assert_int_not_equal(node, 0);
	}
	return node;
}

uint64_t client_opened(const char *path)
{
	uint64_t node = client_node(path);
	bool is_dir = S_ISDIR(reply_as(fuse_entry_out)->attr.mode);

	assert_int_equal(client_open(is_dir ? FUSE_OPENDIR : FUSE_OPEN, node), 0);
	return node;
}

const char *client_text(uint64_t node)
{
	assert_int_equal(client_read(FUSE_READ, node, 0, 100), 0);
	return buf_str(&client_reply);
}
