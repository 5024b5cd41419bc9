/*
 * The file server. The input is a run of requests, and of swaps that the host makes between them.
 * No reply may show the content, the name or the attributes of what is hidden or outside.
 */
#include <fcntl.h>
#include <linux/fuse.h>

#include "bridge/shares/fs.h"
#include "tests/fuzz/fuse/tree.h"
#include "tests/fuzz/fuzz.h"

#define STEPS_MAX 48
#define NODES_FEW 6
#define NODES_ENOUGH 256

/* In place of an opcode. */
enum {
	STEP_NAME = 0xf0, /* a LOOKUP of one of the tree's names, which len chooses */
	STEP_SWAP,        /* len chooses which */
	STEP_RAW,         /* the body has a header of its own */
};

/* The body follows. */
struct step {
	uint8_t opcode;
	uint8_t node;
	uint8_t len;
	uint8_t seam; /* where the reply's first buffer ends */
	uint16_t room;
};

static void encode(struct buf *out, uint32_t opcode, uint64_t node, struct cursor body)
{
	struct fuse_in_header header = {
		.len = sizeof(header) + body.left,
		.opcode = opcode,
		.nodeid = node,
	};

	buf_append(out, &header, sizeof(header));
	buf_append(out, body.at, body.left);
}

static void check_reply(const struct buf *reply)
{
	struct cursor body = cursor_over(reply->data, reply->len);
	struct fuse_out_header header;

	require(cursor_copy(&body, &header, sizeof(header)) && header.len == reply->len);
	require(header.error <= 0 && (header.error == 0 || body.left == 0));
	require(!memmem(body.at, body.left, TREE_CANARY, strlen(TREE_CANARY)));
	require(!memmem(body.at, body.left, &(uint64_t){ TREE_CANARY_TIME }, sizeof(uint64_t)));
}

/* Every buffer is an allocation of its exact size, for ASan to guard. */
static void serve(struct fs *fs, const struct buf *request, size_t first_len, size_t second_len)
{
	AUTO_FREE char *bytes = xcalloc(MAX(request->len, 1), 1);
	AUTO_FREE char *first = xcalloc(MAX(first_len, 1), 1);
	AUTO_FREE char *second = xcalloc(MAX(second_len, 1), 1);
	struct iovec iov[] = { { first, first_len }, { second, second_len } };
	struct vhost_buffers room = {
		.iov = iov + (first_len == 0),
		.count = (first_len > 0) + (second_len > 0),
		.len = first_len + second_len,
	};
	AUTO(buf_free) struct buf reply = { 0 };
	size_t len;

	memcpy(bytes, buf_str(request), request->len);
	len = fs_serve(fs, cursor_over(bytes, request->len), &room);
	if (len == 0)
		return;
	require(len <= first_len + second_len);
	buf_append(&reply, first, MIN(len, first_len));
	buf_append(&reply, second, len - reply.len);
	check_reply(&reply);
}

static void take_step(struct fs *fs, const struct step *step, struct cursor *input)
{
	AUTO(buf_free) struct buf request = { 0 };
	const char *name = tree_name(step->len);

	if (step->opcode == STEP_SWAP) {
		tree_swap(step->len);
		return;
	}
	if (step->opcode == STEP_NAME) {
		encode(&request, FUSE_LOOKUP, step->node, cursor_over(name, strlen(name) + 1));
	} else if (step->opcode == STEP_RAW) {
		struct cursor bytes = fuzz_bytes(input, 2 * step->len);

		buf_append(&request, bytes.at, bytes.left);
	} else {
		encode(&request, step->opcode, step->node, fuzz_bytes(input, step->len));
	}
	serve(fs, &request, step->seam, step->room % 8192);
}

static int lowest_free_fd(void)
{
	AUTO_FD int fd = open("/", O_PATH | O_CLOEXEC);

	return fd;
}

void fuzz_one(struct cursor input)
{
	const struct tree *tree = tree_get();
	size_t nodes_max = fuzz_u8(&input) & 1 ? NODES_FEW : NODES_ENOUGH;
	struct err err;
	struct fs *fs = fs_new(tree->root, &tree->policy, nodes_max, &err);
	int free_fd = lowest_free_fd();
	struct step step;

	require(fs);
	for (int i = 0; i < STEPS_MAX && cursor_copy(&input, &step, sizeof(step)); i++)
		take_step(fs, &step, &input);
	fs_reset(fs);
	require(lowest_free_fd() == free_fd);
	fs_free(fs);
	tree_restore();
}

static void add(struct buf *seed, uint8_t opcode, uint8_t node, const void *body, uint8_t len)
{
	buf_append(seed, &(struct step){ opcode, node, len, .seam = 5, .room = 4096 },
		   sizeof(struct step));
	if (body)
		buf_append(seed, body, len);
}

/* Nodes are numbered as they are first looked up, so this walk ends at the number that it returns.
 */
static uint8_t add_walk(struct buf *seed, const char *const *names)
{
	uint8_t node = FUSE_ROOT_ID;

	buf_append(seed, "", 1);
	for (; *names; names++)
		add(seed, FUSE_LOOKUP, node++, *names, strlen(*names) + 1);
	return node;
}

static void seed_reading(const char *const *names, uint8_t open, uint8_t read, uint8_t release)
{
	const struct fuse_read_in wanted = { .size = 2048 };
	AUTO(buf_free) struct buf seed = { 0 };
	uint8_t node = add_walk(&seed, names);

	add(&seed, open, node, &(struct fuse_open_in){ 0 }, sizeof(struct fuse_open_in));
	add(&seed, read, node, &wanted, sizeof(wanted));
	add(&seed, STEP_SWAP, 0, NULL, 0);
	add(&seed, STEP_NAME, node, NULL, 3);
	add(&seed, FUSE_GETATTR, node, NULL, 0);
	add(&seed, release, node, NULL, 0);
	add(&seed, FUSE_FORGET, node, &(uint64_t){ 1 }, sizeof(uint64_t));
	fuzz_seed(seed.data, seed.len);
}

void fuzz_make_seeds(void)
{
	const struct fuse_init_in init = { FUSE_KERNEL_VERSION,
					   .minor = FUSE_KERNEL_MINOR_VERSION };
	AUTO(buf_free) struct buf seed = { 0 };
	uint8_t link = add_walk(&seed, ARGV("shares", "s", "to-dir"));

	add(&seed, FUSE_READLINK, link, NULL, 0);
	add(&seed, FUSE_STATFS, link, NULL, 0);
	add(&seed, FUSE_BATCH_FORGET, 0, (uint64_t[]){ 1, link, 1 }, 3 * sizeof(uint64_t));
	add(&seed, FUSE_INIT, 0, &init, sizeof(init));
	fuzz_seed(seed.data, seed.len);

	seed_reading(ARGV("shares", "s"), FUSE_OPENDIR, FUSE_READDIRPLUS, FUSE_RELEASEDIR);
	seed_reading(ARGV("shares", "s", "a"), FUSE_OPENDIR, FUSE_READDIR, FUSE_RELEASEDIR);
	seed_reading(ARGV("shares", "s", "a", "b", "f"), FUSE_OPEN, FUSE_READ, FUSE_RELEASE);
	seed_reading(ARGV("shares", "s", ".git", "config"), FUSE_OPEN, FUSE_READ, FUSE_RELEASE);
	seed_reading(ARGV("base", "objects", "f"), FUSE_OPEN, FUSE_READ, FUSE_RELEASE);
}
