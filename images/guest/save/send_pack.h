/*
 * The client's side of git's push protocol, as gitprotocol-pack(5) describes it. Trusts the host.
 * `git push` will not do: what to send depends on the refs that this same connection lists.
 */
#pragma once

#include "images/guest/clone/remote_helper.h"
#include "images/guest/save/save_repo.h"

#define SEND_PACK_TIMEOUT_MS (15 * 60 * 1000)

struct send_pack {
	int sock;
	struct ref_list refs; /* the host's */
	struct buf input;
	bool refused; /* the host said no, or git could not pack what was to go */
};

/* clang-format off */
#define SEND_PACK_INIT { .sock = -1 }
/* clang-format on */

int send_pack_open(struct send_pack *connection, dial_fn *dial, struct err *err);

/*
 * Changes the host's refs; an empty id deletes a ref. revs is input for `git pack-objects --revs`.
 * Returns once the host has it all on disk. A connection serves one push.
 */
int send_pack_push(struct send_pack *connection, const struct ref_list *changes,
		   const struct save_repo *save_repo, const struct buf *revs, struct err *err);

void send_pack_close(struct send_pack *connection);
