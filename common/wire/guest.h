/*
 * What the host and the guest program agree on. The host supplies that program at every boot, so
 * both sides are always of one version.
 */
#pragma once

#include "common/wire/msg.h"

#define GUEST_USER "agent"
#define GUEST_UID 1000
#define GUEST_GID 1000
#define GUEST_HOME "/home/" GUEST_USER
#define GUEST_REPO GUEST_HOME "/repo"
#define GUEST_KEY_PLACEHOLDER "vmrun-placeholder" /* what it has in place of a key */
#define GUEST_BRANCH "work"

/* In the initramfs: kernel modules, named so that sorting gives the order in which to load them. */
#define GUEST_MODULES_DIR "/modules"

/* The one virtio-fs device, where the guest mounts it, and the folders at its root. */
#define GUEST_FS_TAG "vmrun"
#define GUEST_FS_DIR "/run/vmrun/host"
#define GUEST_FS_SHARES "shares" /* shares/NAME, seen as /shares/NAME */
#define GUEST_FS_BASE "base"     /* base/objects: the task's part of the base store */

/* If the image has a Nix closure: its list, and those paths of the host's store. */
#define GUEST_FS_NIX "nix"
#define GUEST_FS_NIX_CLOSURE GUEST_FS_NIX "/closure"
#define GUEST_FS_NIX_STORE GUEST_FS_NIX "/store"
#define NIX_STORE_DIR "/nix/store"
#define NIX_CLOSURE_BYTES_MAX (64 << 20)

#define GUEST_CID 3

/* On the guest's loopback. */
#define GUEST_PROXY_PORT 3128
#define GUEST_NPM_PROXY_PORT 3129
#define GUEST_SECRET_PORT 3200 /* plus a secret's index */
#define GUEST_SECRETS_MAX 32

/* A tool_file with a line, HOST:PORT, for each server that npm's proxy takes to the broker. */
#define GUEST_NPM_SERVERS "npm-servers"
#define GUEST_HOST_PORTS_MAX 32

/* Typed on the serial console when vsock has failed: the guest closes its disk and ends the VM. */
#define GUEST_CONSOLE_POWEROFF "poweroff\n"

/* Ports on the host. The port alone says what a connection is for. */
enum host_port {
	HOST_PORT_READY = 1,    /* opened once and closed: the guest now takes requests */
	HOST_PORT_GIT_FETCH,    /* git upload-pack */
	HOST_PORT_GIT_PUSH,     /* git receive-pack, for the agent's branches */
	HOST_PORT_GIT_SAVE,     /* git receive-pack, for vmrun's saves */
	HOST_PORT_PROXY,        /* the HTTP proxy */
	HOST_PORT_MIRRORS,      /* plain HTTP, to the package mirrors that go through the broker */
	HOST_PORT_SECRET = 100, /* plus a secret's index: plain HTTP, to its upstream */

	/* Plus a port of the guest's: the port of the host's loopback that appears there. */
	HOST_PORT_LOOPBACK = 1 << 16,
};

/* The guest's one port. A connection carries one request, then MSG_DONE or MSG_FAILED. */
#define GUEST_PORT 1

enum guest_request {
	/* now_ns: the time since 1970, in UTC. */
	GUEST_SET_CLOCK = MSG_FIRST_FREE,

	/*
	 * hostname, and limit...: the task's. time_zone: the host's, at a task's first boot. The
	 * fields of GUEST_LINK_SHARES. boot_file...: paths of the agent's, each with a boot_text.
	 * Done once the root file system fills its disk, or else with a warning that says why not.
	 */
	GUEST_SETUP,

	/*
	 * Makes GUEST_REPO. Done only once its HEAD and files are as asked.
	 *   base        a commit in the base store; absent if the project has none yet
	 *   head        a commit in the inbox, to be HEAD in place of base
	 *   dirty       a commit in the inbox, whose changes to base are to be uncommitted ones
	 *   module...   each submodule's path, parents first.
	 *               Each has a module_head to check out.
	 *               Each has a module_base, which is in the base store or is empty.
	 *   email       of the git identity.
	 *   shallow...  the commits at which history is cut off.
	 *   partial     1 if objects outside base's own files may be missing.
	 *   sparse      the sparse-checkout patterns, if any; sparse_cone is 1 in cone mode.
	 *   lfs_missing a digest of the paths whose LFS content the base store lacks, if any
	 *   offer...    the path of each repository that gets more of the user's; "" for the top.
	 *               Each has offer_refs, the branches and tags, as a packed-refs file.
	 *               Each has an offer_origin_head, the ref that origin/HEAD stands for.
	 *               Each has an offer_exclude, for info/exclude. All three may be empty.
	 *   tracking... each branch whose upstream is origin's of the same name.
	 *   ignore      the user's global ignore rules.
	 */
	GUEST_CLONE,

	/*
	 * For the build of a project's layer. Both take the fields of its GUEST_CLONE. The first
	 * notes what the clone is like. The second ends every process, and leaves of the clone what
	 * a later GUEST_CLONE can start from; after_setup is 1 if the first was sent.
	 */
	GUEST_BEFORE_SETUP,
	GUEST_KEEP_CLONE,

	/* Setup has run in a task. What it made outside the clone is no work, and is now on disk.
	 */
	GUEST_AFTER_SETUP,

	/*
	 * Moves origin/base and the offered refs, in submodules too, and changes no branch of the
	 * task's, index or file. Takes base, shallow, partial and the module and offer fields, as
	 * above.
	 */
	GUEST_SEND,

	/*
	 * Runs a command in GUEST_REPO. Done once it has started; a session follows. A command that
	 * cannot be run counts as started, says why on its standard error and exits 126 or 127.
	 *   arg...      the command; a login shell if there is none
	 *   env...      NAME=VALUE
	 *   root        1 to run as root
	 *   subfolder   of GUEST_REPO, to run it in; it is made if it is missing
	 *   dir         a folder to run it in instead: absolute, or from GUEST_REPO
	 *   reports     1 if this is the session that carries SESSION_REPORT
	 *   rows, cols  present if the command gets a terminal
	 */
	GUEST_RUN,

	/*
	 * Ends every process but the guest program's: it signals them, and kills them after
	 * grace_ms. The answer has the fields of GUEST_SHORTAGES, from before that.
	 */
	GUEST_QUIESCE,

	/* Done once the disk is clean and read-only, so that the host can end the VM. */
	GUEST_POWEROFF,

	/*
	 * Pushes the work in every repository, and in the home folder. Done only once no work would
	 * be lost with the disk; then
	 *   latest       what TASK/latest now is; absent if there is no commit and no file
	 *   left_behind  one line on the new files that are not work, if there are any
	 * With flush=1, all that the guest has written is first put on its disk.
	 */
	GUEST_SAVE,

	/* From now on, saves by itself every interval_ms while something changes. */
	GUEST_AUTOSAVE,

	/*
	 * Changes nothing. The answer has
	 *   unsaved  1 if a save would have something to push
	 *   error    why the last save failed, if it did
	 * and the fields of GUEST_SHORTAGES.
	 */
	GUEST_CHECK,

	/*
	 * For a VM whose second disk is an overlay of another's: mounts it, and puts its home and
	 * temporary folders in the place of ours. Nothing on that disk is run. GUEST_SAVE follows.
	 *   limit...  as for GUEST_SETUP
	 */
	GUEST_RESCUE,

	/*
	 * Starts the gateway, forwards GUEST_PROXY_PORT and the secrets' ports to the host, and
	 * sets later commands up. When it is sent again, a field that is absent keeps its value.
	 *   range           of the made-up addresses; see name_range.h. Only the first one counts
	 *   secrets         how many there are
	 *   env...          NAME=VALUE, which a command's own override
	 *   ca...           certificates to trust, as PEM
	 *   apt_source...   lines for apt's sources.list. A Debian guest puts its own release in
	 *   apt_conf        goes with apt_source: more of apt's settings
	 *   tool_file...    names of other tools' settings, each with a tool_text
	 *   mirror_port...  ports on the guest's loopback that are to lead to HOST_PORT_MIRRORS
	 *   commands_run    1 if the task's commands have started, and so get no new variable
	 * No field holds a login.
	 */
	GUEST_NETWORK,

	/*
	 * port. Done once connected to that port on the guest's loopback. The stream then carries
	 * that connection's bytes.
	 */
	GUEST_DIAL,

	/*
	 * Done once these ports of the guest lead to HOST_PORT_LOOPBACK.
	 *   port...  up to GUEST_HOST_PORTS_MAX
	 *   tied     1 to close them when this request's stream closes
	 */
	GUEST_LISTEN,

	/*
	 * Applies user-data, whose fields are in userdata.h, once the clone is there. With no
	 * fields, as on every later boot, repeats what the disk's user-data asks of each boot.
	 */
	GUEST_USER_DATA,

	/* env...: the image's variables, as NAME=VALUE. Those that vmrun sets override them. */
	GUEST_IMAGE_ENV,

	/* As GUEST_POWEROFF, but first gives the host back every block that is not in use. */
	GUEST_SEAL,

	/* For a standby VM: does in advance the work that would slow a launch. */
	GUEST_WARM_UP,

	/* seed: text that is random. Done once the kernel's generator has a new key from it. */
	GUEST_RESEED,

	/*
	 * Starts one of the image's services. Done once it is ready.
	 *   name        for its log
	 *   run, ready  for sh: what starts it, and what succeeds once it is ready
	 *   timeout_ms  until it must be
	 */
	GUEST_SERVICE,

	/*
	 * Done once the disk is clean and all writes wait. They go on when the host sends
	 * GUEST_THAW on the same connection, when it hangs up, or after GUEST_FROZEN_MAX_MS.
	 * GUEST_THAW is answered MSG_DONE only if it came first.
	 */
	GUEST_FREEZE,
	GUEST_THAW,

	/* At a fork's first boot. email: the git identity that takes the place of old_email. */
	GUEST_FORKED,

	/*
	 * Changes nothing. The answer has
	 *   out_of_memory  1 if, since the boot, the kernel has killed a process for lack of memory
	 *   disk_full      1 if the disk is all but full now
	 */
	GUEST_SHORTAGES,

	/*
	 * link...: the path of each symlink that is to stand in for a share, with a link_target
	 * each. A path that ends in a slash stands for a link there to each folder in the target.
	 */
	GUEST_LINK_SHARES,

	/* Writes files in GUEST_HOME, which do not count as work. The body is as in home.h. */
	GUEST_HOME_FILES,
};

/* Short enough that a GUEST_QUIESCE which comes meanwhile still succeeds. */
#define GUEST_FROZEN_MAX_MS 15000
#define GUEST_USER_DATA_TIMEOUT_MS (60 * 60 * 1000)
#define GUEST_SERVICE_TIMEOUT_MAX_MS 1800000 /* 30 minutes */
#define GUEST_SAVE_TIMEOUT_MS (30 * 60 * 1000)

/* Messages of a session. If the host hangs up, the command gets SIGHUP. */
enum session_message {
	/* To the guest */
	SESSION_INPUT = 64,    /* raw bytes */
	SESSION_INPUT_END,     /* ignored on a terminal */
	SESSION_RESIZE,        /* rows, cols */
	SESSION_SIGNAL,        /* signal: for the command's process group */
	SESSION_OUTPUT_CLOSED, /* fd: 1 or 2. Nobody reads it any more, so writes get SIGPIPE */
	SESSION_REDRAW,        /* makes a full-screen program paint its whole terminal again */

	/* To the host */
	SESSION_STDOUT,      /* raw bytes; all of a terminal's output */
	SESSION_STDERR,      /* raw bytes */
	SESSION_INPUT_TAKEN, /* len: that many more bytes of input were delivered or dropped */
	SESSION_EXIT,        /* status, as a shell gives it. Follows all of the command's output */

	/*
	 * What the agent is doing. Every field is optional.
	 *   state  working, waiting, asking, done or failed
	 *   words  the last that it said
	 *   input_tokens, cached_tokens, output_tokens, cost_micro_usd  since its previous report
	 */
	SESSION_REPORT,

	/*
	 * To the guest, which answers once it has pasted text into the terminal and pressed Enter.
	 * With bracketed=1, the program is not ready for that until it asks for bracketed pastes.
	 */
	SESSION_PASTE,
	SESSION_PASTED,
};

#define SESSION_CHUNK_MAX 65536

/*
 * The most input that the host sends before SESSION_INPUT_TAKEN. The guest can thus always keep
 * reading, so a command that ignores its input does not hold up signals and resizes.
 */
#define SESSION_INPUT_WINDOW (512 << 10)
