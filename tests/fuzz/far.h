/*
 * The far ends of an event loop's connections, for targets that play both the guest and the
 * servers. A program that links this has no network: socket() and connect() make socket pairs, in
 * every library too.
 */
#pragma once

#include <event2/event.h>

#include "common/net/address.h"
#include "tests/fuzz/fuzz.h"

#define FAR_ENDS_MAX 8

/* An input is a run of steps: a letter, a digit that picks an end, and text up to this byte. */
#define FAR_END_OF_STEP "\xff"

struct far {
	int sock;
	uint16_t port; /* that a server was reached on */
	struct buf unsent;
	struct buf received;
	bool is_deaf;
};

struct far_ends {
	struct far items[FAR_ENDS_MAX];
	size_t len;
};

extern struct far_ends far_guests, far_servers;

/* The target defines these. The first checks a connect(), and returns whether it succeeds. */
bool far_accepts(const struct address *address, uint16_t port);
/* Takes each step that is not one of those below. */
void far_own_step(char letter, unsigned pick, struct cursor text);

/* Returns the near end of a new connection from the guest, or -1 if there are too many. */
int far_add_guest(void);

/* The end that a digit picks, counting back from the newest; or NULL. */
struct far *far_pick(struct far_ends *ends, unsigned pick);

/* Whether the near end has been closed. */
bool far_is_cut_off(const struct far *far);

/*
 * Takes the steps, and lets the loop come to rest after each. In upper case these are a guest's,
 * and in lower case a server's: (S)end the text, (F)lood, turn (D)eaf or back, (H)alf-close,
 * (C)lose.
 */
void far_play(struct event_base *base, struct cursor input);

void far_settle(struct event_base *base);
/* Reads what is left, and closes. */
void far_close_all(struct far_ends *ends);
void far_forget_all(void);
