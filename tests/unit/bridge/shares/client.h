/* Plays the guest's FUSE driver against a file system in this process. */
#pragma once

#include "tests/unit/support/test.h"

#include <linux/fuse.h>

#include "bridge/shares/fs.h"
#include "common/base/buf.h"

/* A test whose file system serves "root" in a scratch folder. That holds an empty SHARE. */
#define fs_test(name) cmocka_unit_test_setup_teardown(name, client_enter, client_leave)
#define SHARE "root/shares/s"

int client_enter(void **state);
int client_leave(void **state);

/* Replaces the file system, so that limits take effect. */
void client_restart(size_t nodes_max);

extern struct fs *client_fs;
extern struct hide_policy client_policy; /* empty, unless a test adds to it */

/* The body of the last reply. */
extern struct buf client_reply;
#define reply_as(type) ((const struct type *)client_reply.data)

/* Appends a request's bytes to out. */
void client_encode(struct buf *out, uint32_t opcode, uint64_t node, const void *body, size_t len);

/* Each of these returns the reply's error: 0, or a negative errno. No reply gives NO_REPLY. */
#define NO_REPLY 1
int client_send(const void *bytes, size_t len, size_t room);
int client_call(uint32_t opcode, uint64_t node, const void *body, size_t len);
int client_lookup(uint64_t dir, const char *name);
int client_open(uint32_t opcode, uint64_t node);
int client_read(uint32_t opcode, uint64_t node, uint64_t offset, uint32_t size);

#define client_ask(opcode, node) client_call(opcode, node, NULL, 0)

/* The node of a path in SHARE, which must exist; "" is the share itself. */
uint64_t client_node(const char *path);
/* The same, with the file or folder opened. */
uint64_t client_opened(const char *path);

/* The start of an open file, valid until the next request. */
const char *client_text(uint64_t node);
