/*
 * How vmrun starts a supervisor and talks to it. The two may be of different versions, since a task
 * can outlive an upgrade: add to this protocol and to the session messages, but change nothing.
 *
 *   vmrun-supervisor STATE_DIR DATA_DIR CONFIG_DIR ROLE OPERAND
 *
 * It returns at once, and goes on in the background. The process that starts it is its launcher.
 */
#pragma once

#include "common/wire/msg.h"

/* Boots the task that OPERAND names. If the launcher hangs up before CONTROL_START, the VM ends. */
#define ROLE_TASK "task"

/*
 * Boots a clean disk, with an overlay of the task's disk as the second. It serves only its
 * launcher, and leaves the task's record alone.
 */
#define ROLE_RESCUE "rescue"

/*
 * Boots the VM described in the folder OPERAND, and waits for CONTROL_CLAIM. The launcher, which
 * may hang up at any time, is sent MSG_DONE when the socket listens and again when the guest is
 * ready; or else CONTROL_ENDED.
 */
#define ROLE_STANDBY "standby"

/*
 * Boots the VM described in the folder OPERAND, and serves only its launcher. CONTROL_STOP leaves
 * the folder with the disk in it. If the launcher hangs up instead, the folder is removed.
 */
#define ROLE_BUILD "build"

/*
 * These and PATH are the supervisor's whole environment. They lead git to the user's excludes, and
 * git and QEMU to their own files. Only the children that start those programs get them.
 */
#define SUPERVISOR_GIT_VARIABLES                                                                   \
	"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM",                       \
		"GIT_CONFIG_NOSYSTEM", "LD_LIBRARY_PATH"

#define SUPERVISOR_LAUNCHER_FD 3 /* the first control connection */
#define SUPERVISOR_LOCK_FD 4     /* holds the lock on the VM's folder */

/* Requests are answered in order, with MSG_DONE or MSG_FAILED. */
enum control_message {
	/* name, dir: shows a folder of the host's as /shares/NAME. */
	CONTROL_SHARE = 128,

	/* Shows the task's part of the base store, which must exist by now. A VM with no task
	 * is given that folder, as dir. Also shows the image's Nix closure, if it has one. */
	CONTROL_SHARE_BASE,

	/*
	 * Opens a stream to the guest, good for one request, which the answer carries. The launcher
	 * is answered once the guest has booted, and other clients once the command has started.
	 */
	CONTROL_CONNECT,

	/*
	 * Starts the task's command, with the fields of GUEST_RUN and save_interval_ms. The
	 * connection then joins its session, and is its standard input until it closes.
	 */
	CONTROL_START,

	/* Joins the session, starting with its recent output. The answer has terminal: 1 or 0. */
	CONTROL_ATTACH,

	/* Begins to end the VM. With timed_out, 1, the task counts as stopped by its time-out. */
	CONTROL_STOP,

	/*
	 * The last message on every connection; it may take the place of an answer. By now the
	 * record is final and the task's lock is free.
	 *   exit_code, error      as in the record
	 *   save_error            likewise, and left_behind too
	 *   shortage              what it ran out of, and what to do, in words
	 *   timed_out, discarded  1 if so; likewise stopped, if the user ended it
	 *   waiting               how many messages are left for the agent
	 *   cut_off               1 if this client was too far behind to be sent all the output
	 *   pid                   the supervisor's, which is about to exit
	 */
	CONTROL_ENDED,

	/*
	 * Starts vmrun-broker. The answer carries its link, on which the launcher makes the
	 * BROKER_SETUP call itself, so that no key passes through the supervisor. It then closes
	 * it.
	 */
	CONTROL_BROKER,

	/*
	 * Opens the guest's way to the proxy and the broker. Has the fields of EGRESS_POLICY that
	 * the record lacks: member..., http_proxy, https_proxy and no_proxy.
	 */
	CONTROL_NETWORK,

	/*
	 * Changes of policy, once the command has started. Done when in the record and in force.
	 *   rule...    normalised, and with no sign
	 *   member...  as in EGRESS_POLICY, for the groups among them
	 */
	CONTROL_ALLOW,
	CONTROL_DENY,
	CONTROL_ADD_SHARE,    /* name, dir */
	CONTROL_REMOVE_SHARE, /* name */

	/*
	 * task: gives a standby VM that task, and is the only request that it takes. It carries the
	 * task's lock. The connection then counts as the launcher's.
	 */
	CONTROL_CLAIM,

	/* Done once the VM has begun to end, so that only its last save is left to wait for. */
	CONTROL_AWAIT_ENDING,

	/*
	 * Makes the disk a backing file, which never changes again. The answer has backing_files:
	 * how many the task has now. The client keeps the guest frozen meanwhile.
	 */
	CONTROL_SNAPSHOT,

	/*
	 * ports, as GUESTPORT:HOSTPORT: lets the guest reach that port of the host's loopback until
	 * this connection closes. The client has the guest listen, with GUEST_LISTEN.
	 */
	CONTROL_REVERSE_FORWARD,

	/* The answer carries a socket, on which the caller makes one BROKER_MIRRORS call. */
	CONTROL_MIRRORS,

	/*
	 * Done once the task needs the user (see activity.h), or the VM has begun to end. Each time
	 * that it comes to need the user is a turn, counted from 1 at each boot. The guest can
	 * cause at most one a second. With after, a turn up to that number does not count. The
	 * answer has turn  its number, or 0 if the VM is ending
	 */
	CONTROL_AWAIT_TURN,

	/*
	 * Done once the task's prompts have changed on disk. Unless the VM is ending, it then
	 * delivers all that wait.
	 *   drop                     1 to remove those that wait, first
	 *   text, id, fresh, arg...  a message and its command, if there is one; see prompts.h
	 *   bracketed                as in SESSION_PASTE, for an interactive agent
	 * The answer has
	 *   waiting, dropped  how many
	 *   typed             1 if the last of them has just gone to an interactive agent
	 *   awaits_exit       1 if the next must wait for such an agent to exit
	 *   ending            1 if so
	 */
	CONTROL_TELL,
};
