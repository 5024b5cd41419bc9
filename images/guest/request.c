#include "images/guest/request.h"

#include <sys/file.h>
#include <time.h>

#include "cloud-init/steps/apply.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "images/guest/clone/clone.h"
#include "images/guest/clone/forked.h"
#include "images/guest/clone/layer.h"
#include "images/guest/clone/offered.h"
#include "images/guest/clone/rebased_push.h"
#include "images/guest/command/image_env.h"
#include "images/guest/command/login.h"
#include "images/guest/command/session.h"
#include "images/guest/home.h"
#include "images/guest/layout.h"
#include "images/guest/network/forwarder.h"
#include "images/guest/network/gateway.h"
#include "images/guest/network/host_ports.h"
#include "images/guest/network/network.h"
#include "images/guest/save/autosave.h"
#include "images/guest/save/guest_save.h"
#include "images/guest/save/untouched.h"
#include "images/guest/service.h"
#include "images/guest/standby/standby.h"
#include "images/guest/system/boot_files.h"
#include "images/guest/system/disk.h"
#include "images/guest/system/etc.h"
#include "images/guest/system/guest_only.h"
#include "images/guest/system/identity.h"
#include "images/guest/system/quiesce.h"
#include "images/guest/system/share_links.h"
#include "images/guest/system/shortages.h"
#include "images/guest/userdata.h"

#define NS_PER_S 1000000000
#define GRACE_MAX_MS (60 * 60 * 1000)
#define SEAL_GRACE_MS 5000
#define NETWORK_LOCK_TIMEOUT_MS 30000

struct request {
	int sock;
	struct msg msg;
	struct msg reply;
	bool answered; /* by the handler, which went on to use the connection */
};

static int handle_set_clock(struct request *request, struct err *err)
{
	uint64_t now_ns = msg_get_u64(&request->msg, "now_ns", 0);
	const struct timespec now = { now_ns / NS_PER_S, now_ns % NS_PER_S };

	if (now_ns == 0)
		return err_set(err, "the request names no time");
	return clock_settime(CLOCK_REALTIME, &now) < 0 ? err_sys(err, "cannot set the clock") : 0;
}

static int handle_setup(struct request *request, struct err *err)
{
	const char *name = msg_get(&request->msg, "hostname");
	const char *zone = msg_get(&request->msg, "time_zone");

	if (!name)
		return err_set(err, "the request names no host name");
	if (sethostname(name, strlen(name)) < 0)
		return err_sys(err, "cannot set the host name");
	/* A full disk must not keep a task from being resumed. */
	if (etc_set_hostname("/etc", name, NULL, err) < 0 || identity_complete("/etc", err) < 0 ||
	    (zone && identity_set_time_zone("/etc", ZONES_DIR, zone, err) < 0))
		say("warning: %s", err->text);
	if (login_extend_profile(RUN_DIR, "/etc", err) < 0)
		say("warning: %s", err->text);
	share_links_update(&request->msg, SHARE_LINKS_RECORD);
	boot_files_install(&request->msg, BOOT_FILES_DIR);
	if (guest_save_set_limits(&request->msg, err) < 0)
		return -1;
	/* Nor must a damaged file system, which refuses to grow. */
	if (disk_grow(err) < 0)
		msg_add(&request->reply, "warning", err->text);
	return 0;
}

static int handle_link_shares(struct request *request, struct err *err)
{
	(void)err;
	share_links_update(&request->msg, SHARE_LINKS_RECORD);
	return 0;
}

static int handle_clone(struct request *request, struct err *err)
{
	AUTO(user_free) struct user agent = user_agent();

	if (etc_set_up_git("/etc", err) < 0 || guest_save_prepare(err) < 0 ||
	    user_become(&agent, err) < 0 ||
	    clone_create(&request->msg, &agent, GUEST_REPO, BASE_OBJECTS_DIR, err) < 0 ||
	    offered_install(&request->msg, &agent, GUEST_REPO, err) < 0 ||
	    clone_stage_ignored(&request->msg, &agent, GUEST_REPO, err) < 0)
		return -1;
	guest_save_note_clone(&request->msg);
	guest_save_note_start();
	/* After a crash, files that had not reached the disk would pass for the agent's edits. */
	disk_flush();
	untouched_mark();
	return 0;
}

static int handle_before_setup(struct request *request, struct err *err)
{
	AUTO(user_free) struct user agent = user_agent();

	if (user_become(&agent, err) < 0)
		return -1;
	return layer_before_setup(&request->msg, &agent, GUEST_REPO, err);
}

static int handle_keep_clone(struct request *request, struct err *err)
{
	AUTO(user_free) struct user agent = user_agent();

	if (quiesce(SEAL_GRACE_MS, err) < 0 || user_become(&agent, err) < 0)
		return -1;
	return layer_keep(&request->msg, &agent, GUEST_REPO, err);
}

static int handle_after_setup(struct request *request, struct err *err)
{
	(void)request, (void)err;
	guest_save_note_start();
	disk_flush();
	return 0;
}

static int handle_home_files(struct request *request, struct err *err)
{
	AUTO(user_free) struct user agent = user_agent();
	bool was_untouched = untouched_since_mark();

	if (user_become(&agent, err) < 0 || home_install(&request->msg, GUEST_HOME, err) < 0)
		return -1;
	guest_save_note_start();
	/* They are not sent again, so a crash must not undo them. */
	disk_flush();
	if (was_untouched)
		untouched_mark();
	return 0;
}

static int handle_send(struct request *request, struct err *err)
{
	AUTO(user_free) struct user agent = user_agent();

	if (user_become(&agent, err) < 0 ||
	    clone_move_base(&request->msg, &agent, GUEST_REPO, err) < 0 ||
	    rebased_push_allow(&agent, GUEST_REPO, err) < 0)
		return -1;
	return offered_update(&request->msg, &agent, GUEST_REPO, err);
}

static int handle_run(struct request *request, struct err *err)
{
	bool as_root = msg_get_u64(&request->msg, "root", 0);
	AUTO(user_free) struct user user = as_root ? user_root() : user_agent();

	if (session_serve(request->sock, &request->msg, &user, GUEST_REPO, err) < 0)
		return -1;
	request->answered = true;
	return 0;
}

static int handle_image_env(struct request *request, struct err *err)
{
	AUTO(strv_free) struct strv env = { 0 };

	msg_get_list(&request->msg, "env", &env);
	return image_env_store(IMAGE_ENV_DIR, "/etc", &env, err);
}

static int handle_quiesce(struct request *request, struct err *err)
{
	uint64_t grace_ms = msg_get_u64(&request->msg, "grace_ms", 0);

	/* First, since processes remove their temporary files as they end. */
	shortages_report(&request->reply);
	return quiesce((int)MIN(grace_ms, (uint64_t)GRACE_MAX_MS), err);
}

static int handle_poweroff(struct request *request, struct err *err)
{
	(void)request;
	/* Open files prevent a read-only remount. Go on even if some process will not die. */
	quiesce(0, err);
	return disk_close(err);
}

static int handle_seal(struct request *request, struct err *err)
{
	(void)request;
	if (quiesce(SEAL_GRACE_MS, err) < 0)
		return -1;
	identity_forget_machine("/etc");
	return disk_trim(err) < 0 ? -1 : disk_close(err);
}

static int handle_save(struct request *request, struct err *err)
{
	if (msg_get_u64(&request->msg, "flush", 0))
		disk_flush();
	return guest_save_now(&request->reply, err);
}

static int handle_autosave(struct request *request, struct err *err)
{
	uint64_t interval_ms = msg_get_u64(&request->msg, "interval_ms", 0);

	if (interval_ms < AUTOSAVE_INTERVAL_MIN_MS || interval_ms > AUTOSAVE_INTERVAL_MAX_MS)
		return err_set(err, "the time between saves must be from %d ms to a day",
			       AUTOSAVE_INTERVAL_MIN_MS);
	return autosave_start((int)interval_ms, request->sock, err);
}

static int handle_check(struct request *request, struct err *err)
{
	shortages_report(&request->reply);
	return guest_save_check(&request->reply, err);
}

static int handle_shortages(struct request *request, struct err *err)
{
	(void)err;
	shortages_report(&request->reply);
	return 0;
}

static int handle_rescue(struct request *request, struct err *err)
{
	return guest_save_set_limits(&request->msg, err) < 0 ? -1 : disk_mount_crashed(err);
}

static int handle_network(struct request *request, struct err *err)
{
	AUTO_FD int lock = file_lock(NETWORK_DIR ".lock", LOCK_EX, NETWORK_LOCK_TIMEOUT_MS, err);

	if (lock < 0 || dir_make(NETWORK_DIR, 0755, err) < 0 ||
	    gateway_start(msg_get(&request->msg, "range"), err) < 0 ||
	    forwarder_start(msg_get_u64(&request->msg, "secrets", 0), err) < 0)
		return -1;
	return network_configure(NETWORK_DIR, "/etc", &request->msg, err);
}

static int handle_dial(struct request *request, struct err *err)
{
	if (forwarder_dial(request->sock, msg_get_u64(&request->msg, "port", 0), err) < 0)
		return -1;
	request->answered = true;
	return 0;
}

static int handle_listen(struct request *request, struct err *err)
{
	if (host_ports_serve(request->sock, &request->msg, err) < 0)
		return -1;
	request->answered = true;
	return 0;
}

static int handle_user_data(struct request *request, struct err *err)
{
	bool has_plan = request->msg.body.len > 0;
	const struct target guest =
		userdata_target("", has_plan ? USERDATA_FIRST_BOOT_MS : USERDATA_LATER_BOOT_MS);

	if (!has_plan)
		return steps_repeat(&guest, err);
	if (steps_apply(&guest, &request->msg, err) < 0)
		return -1;
	guest_save_note_start();
	/* It is not applied again, so a crash must not undo it. */
	disk_flush();
	return 0;
}

static int handle_service(struct request *request, struct err *err)
{
	const struct target guest = userdata_target("", NO_TIMEOUT);
	AUTO(strv_free) struct strv env = { 0 };

	/* A service belongs to the image, and may be what the project's environment needs. */
	userdata_image_variables(&guest, &env);
	return service_start(&request->msg, &env, SERVICE_LOG_DIR, err);
}

static int handle_warm_up(struct request *request, struct err *err)
{
	(void)request;
	return standby_warm_up(err);
}

static int handle_reseed(struct request *request, struct err *err)
{
	return standby_reseed(msg_get(&request->msg, "seed") ?: "", err);
}

static int handle_freeze(struct request *request, struct err *err)
{
	AUTO_FD int frozen = disk_freeze(err);
	bool in_time;

	if (frozen < 0)
		return -1;
	in_time = channel_send(request->sock, &request->reply, err) == 0 &&
		  channel_recv(request->sock, &request->msg, GUEST_FROZEN_MAX_MS, err) == 0;
	if (disk_thaw(frozen, err) < 0)
		return -1;
	if (!in_time)
		return err_set(err, "it stays frozen for %d s at most", GUEST_FROZEN_MAX_MS / 1000);
	return msg_expect(&request->msg, GUEST_THAW, err);
}

static int handle_forked(struct request *request, struct err *err)
{
	AUTO(user_free) struct user agent = user_agent();
	const char *old_email = msg_get(&request->msg, "old_email");
	const char *email = msg_get(&request->msg, "email");

	if (!old_email || !email)
		return err_set(err, "the request names no identity");
	if (user_become(&agent, err) < 0)
		return -1;
	return forked_adopt_clone(GUEST_REPO "/.git", old_email, email, err);
}

static const struct {
	enum guest_request type;
	int (*handle)(struct request *request, struct err *err);
} handlers[] = {
	{ GUEST_SET_CLOCK, handle_set_clock },
	{ GUEST_SETUP, handle_setup },
	{ GUEST_LINK_SHARES, handle_link_shares },
	{ GUEST_CLONE, handle_clone },
	{ GUEST_BEFORE_SETUP, handle_before_setup },
	{ GUEST_KEEP_CLONE, handle_keep_clone },
	{ GUEST_AFTER_SETUP, handle_after_setup },
	{ GUEST_HOME_FILES, handle_home_files },
	{ GUEST_SEND, handle_send },
	{ GUEST_RUN, handle_run },
	{ GUEST_IMAGE_ENV, handle_image_env },
	{ GUEST_SEAL, handle_seal },
	{ GUEST_QUIESCE, handle_quiesce },
	{ GUEST_POWEROFF, handle_poweroff },
	{ GUEST_SAVE, handle_save },
	{ GUEST_AUTOSAVE, handle_autosave },
	{ GUEST_CHECK, handle_check },
	{ GUEST_SHORTAGES, handle_shortages },
	{ GUEST_RESCUE, handle_rescue },
	{ GUEST_NETWORK, handle_network },
	{ GUEST_DIAL, handle_dial },
	{ GUEST_LISTEN, handle_listen },
	{ GUEST_USER_DATA, handle_user_data },
	{ GUEST_WARM_UP, handle_warm_up },
	{ GUEST_RESEED, handle_reseed },
	{ GUEST_SERVICE, handle_service },
	{ GUEST_FREEZE, handle_freeze },
	{ GUEST_FORKED, handle_forked },
};

static int dispatch(struct request *request, struct err *err)
{
	if (guest_only_check(err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(handlers); i++)
		if (handlers[i].type == request->msg.type)
			return handlers[i].handle(request, err);
	return err_set(err, "the guest knows no request of type %u", request->msg.type);
}

void request_serve(int sock)
{
	struct request request = { .sock = sock, .reply.type = MSG_DONE };
	struct err err;

	if (channel_recv(sock, &request.msg, NO_TIMEOUT, &err) < 0 || dispatch(&request, &err) < 0)
		request_refuse(sock, &err);
	else if (!request.answered)
		channel_send(sock, &request.reply, &err);
	msg_free(&request.msg);
	msg_free(&request.reply);
}

void request_refuse(int sock, const struct err *cause)
{
	AUTO(msg_free) struct msg reply = { 0 };
	struct err ignored;

	msg_set_failed(&reply, cause);
	channel_send(sock, &reply, &ignored);
}
