#include "images/guest/save/guest_save.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/base/cleanup.h"
#include "common/limits/limits.h"
#include "common/os/file.h"
#include "images/guest/layout.h"
#include "images/guest/save/save.h"
#include "images/guest/save/start_time.h"
#include "images/guest/save/untouched.h"
#include "images/guest/system/disk.h"
#include "images/guest/system/vsock.h"

#define SAVE_LOCK SAVE_RUN_DIR "/turn"
#define URGENT_LOCK SAVE_RUN_DIR "/urgent"
#define LIMITS_FILE "limits" /* in RUN_DIR */
#define START_MARK SAVE_DISK_DIR "/start"
#define SAVE_REPO_DIR SAVE_DISK_DIR "/vault" /* its name on the disks that exist */

static struct saver saver_for(const struct user *user)
{
	static const char *const temp_dirs[] = { DISK_TEMP_DIRS, "/dev/shm", NULL };
	bool is_rescue = file_exists(CRASHED_ROOT_DIR);

	return (struct saver){
		.user = user,
		.scope = {
			.clone = GUEST_REPO,
			.home = GUEST_HOME,
			.temp_dirs = temp_dirs,
			.start = start_time_read(is_rescue ? CRASHED_ROOT_DIR START_MARK : START_MARK),
			.crashed_root = is_rescue ? CRASHED_ROOT_DIR : NULL,
		},
		.save_repo_dir = SAVE_REPO_DIR,
		.run_dir = SAVE_RUN_DIR,
		.dial = vsock_connect,
		.flush = disk_flush,
		.is_untouched = untouched_since_mark,
	};
}

static int make_folder_for_agent(const char *path)
{
	struct stat st;

	/* Even a chown() that changes nothing is a write to the disk. */
	if (stat(path, &st) == 0 && st.st_uid == GUEST_UID)
		return 0;
	if (mkdir(path, 0700) < 0 && errno != EEXIST)
		return -1;
	return chown(path, GUEST_UID, GUEST_GID);
}

int guest_save_prepare(struct err *err)
{
	if (make_folder_for_agent(SAVE_RUN_DIR) < 0)
		return err_sys(err, "cannot create " SAVE_RUN_DIR);
	/* A save that finds the disk full works in memory. */
	if (make_folder_for_agent(SAVE_DISK_DIR) < 0 && errno != ENOSPC)
		return err_sys(err, "cannot create " SAVE_DISK_DIR);
	return 0;
}

int guest_save_set_limits(const struct msg *request, struct err *err)
{
	AUTO(strv_free) struct strv limits = { 0 };
	AUTO_FREE char *text = NULL;

	msg_get_list(request, "limit", &limits);
	text = strv_join(&limits, "\n");
	return file_write(RUN_DIR "/" LIMITS_FILE, text, strlen(text), 0644, err);
}

static void adopt_limits(void)
{
	AUTO(strv_free) struct strv limits = { 0 };

	repo_read_lines(RUN_DIR, LIMITS_FILE, &limits);
	limits_adopt(&limits);
}

void guest_save_note_start(void)
{
	start_time_mark(START_MARK);
}

/* We, and git, keep the right to read every file: what the agent wrote under sudo is work too. */
static int become_agent_that_reads_all(const struct user *user, struct err *err)
{
	const uint32_t mask = CAP_TO_MASK(CAP_DAC_READ_SEARCH);
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { { mask, mask, mask } };

	if (guest_save_prepare(err) < 0)
		return -1;
	adopt_limits();
	prctl(PR_SET_KEEPCAPS, 1);
	if (user_become(user, err) < 0)
		return -1;
	if (syscall(SYS_capset, &header, sets) < 0 ||
	    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_READ_SEARCH, 0, 0) < 0)
		return err_sys(err, "cannot keep the right to read every file");
	return 0;
}

void guest_save_note_clone(const struct msg *request)
{
	const struct saver saver = saver_for(NULL);

	/* With either field the host's latest is not the base, so the first save must ask. */
	if (!msg_get(request, "dirty") && !msg_get(request, "head"))
		save_note_new_clone(&saver, msg_get(request, "base"));
}

int guest_save_now(struct msg *reply, struct err *err)
{
	AUTO(user_free) struct user agent = user_agent();
	const struct saver saver = saver_for(&agent);
	AUTO(save_result_free) struct save_result result = { 0 };
	AUTO_FD int urgent = -1;
	AUTO_FD int lock = -1;

	if (become_agent_that_reads_all(&agent, err) < 0)
		return -1;
	urgent = file_lock(URGENT_LOCK, LOCK_SH, GUEST_SAVE_WAIT_MS, err);
	lock = urgent < 0 ? -1 : file_lock(SAVE_LOCK, LOCK_EX, GUEST_SAVE_WAIT_MS, err);
	if (lock < 0 || save_now(&saver, &result, err) < 0)
		return -1;
	if (result.latest.hex[0])
		msg_add(reply, "latest", result.latest.hex);
	if (result.left_behind)
		msg_add(reply, "left_behind", result.left_behind);
	return 0;
}

int guest_save_check(struct msg *reply, struct err *err)
{
	AUTO(user_free) struct user agent = user_agent();
	const struct saver saver = saver_for(&agent);
	AUTO_FREE char *error = NULL;
	AUTO_FD int lock = -1;

	if (become_agent_that_reads_all(&agent, err) < 0)
		return -1;
	lock = file_lock(SAVE_LOCK, LOCK_EX, GUEST_SAVE_CHECK_WAIT_MS, err);
	msg_add_u64(reply, "unsaved", lock < 0 || save_is_needed(&saver));
	error = save_last_error(&saver);
	if (error)
		msg_add(reply, "error", error);
	return 0;
}

int guest_save_in_background(struct err *err)
{
	AUTO(user_free) struct user agent = user_agent();
	const struct saver saver = saver_for(&agent);
	AUTO(save_result_free) struct save_result unused = { 0 };
	AUTO_FD int lock = -1;

	if (become_agent_that_reads_all(&agent, err) < 0)
		return -1;
	lock = file_lock(SAVE_LOCK, LOCK_EX, GUEST_SAVE_CHECK_WAIT_MS, err);
	if (lock < 0 || save_now(&saver, &unused, err) < 0)
		return -1;
	save_tidy(&saver);
	return 0;
}

bool guest_save_is_urgent(void)
{
	AUTO_FD int fd = open(URGENT_LOCK, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0;
}
