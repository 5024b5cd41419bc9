/*
 * The client's side of git's push protocol, as gitprotocol-pack(5) describes it. Trusts the host.
 * `git push` will not do: what to send depends on the refs that this same connection lists.
 */
#pragma once

#include "images/guest/clone/remote_helper.h"
#include "images/guest/save/save_repo.h"

#define UPLINK_TIMEOUT_MS (15 * 60 * 1000)

struct uplink {
	int sock;
	struct tips refs; /* the host's */
	struct buf input;
	bool refused; /* the host said no, or git could not pack what was to go */
};

/* clang-format off */
#define UPLINK_INIT { .sock = -1 }
/* clang-format on */

int uplink_open(struct uplink *uplink, dial_fn *dial, struct err *err);

/*
 * Makes changes, of which one with no id deletes its ref, with the objects that revs selects.
 * Returns once the host has them on disk. A connection serves one push.
 */
int uplink_push(struct uplink *uplink, const struct tips *changes, const struct vault *vault,
		const struct buf *revs, struct err *err);

void uplink_close(struct uplink *uplink);
