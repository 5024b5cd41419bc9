#include "images/guest/save/save.h"

#include <inttypes.h>
#include <sys/statvfs.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/wire/guest.h"
#include "common/wire/saves.h"
#include "images/guest/save/push.h"

/* In run_dir. A receipt is the host's latest, then the list of work that the host confirmed. */
#define RECEIPT_FILE "receipt"
#define ERROR_FILE "error"
#define MEMORY_REPO "save-repo"

/* In save_repo_dir: its size when it held only one save. */
#define NEEDED_BYTES_FILE "needed"

#define DISK_FULL_BELOW_BYTES (1 << 20)
#define DISK_FULL_BELOW_INODES 64
#define LEFT_OUT_NAMED_MAX 3

struct attempt {
	const struct saver *saver;
	bool dry_run;
	bool best_effort; /* save what can be saved, rather than stop at the first failure */

	struct save_result *result;
	bool host_differed;
	bool host_refused;
	bool pushed; /* the host has the whole list of work, though the list may lack something */
};

static char *make_receipt(const struct work_list *work, const struct oid *latest)
{
	struct buf text = { 0 };

	buf_printf(&text, "%s\n%s latest%s\n", latest->hex, work->latest.hex,
		   work->is_partial ? ", in part" : "");
	ref_list_print(&work->saved, &text);
	ref_list_print(&work->origin_refs, &text);
	buf_puts(&text, "end\n");
	return buf_take(&text);
}

static void write_receipt(const struct saver *saver, const struct work_list *work,
			  const struct oid *latest)
{
	AUTO_FREE char *receipt = make_receipt(work, latest);

	repo_write_file(saver->run_dir, RECEIPT_FILE, receipt);
}

/* Whether the host is known to have this work already. If so, *latest is the host's. */
static bool matches_receipt(const struct saver *saver, const struct work_list *work,
			    struct oid *latest)
{
	AUTO_FREE char *receipt = repo_read_file(saver->run_dir, RECEIPT_FILE);
	AUTO_FREE char *expected = NULL;

	if (!receipt)
		return false;
	*latest = oid_parse(receipt);
	expected = make_receipt(work, latest);
	return str_eq(receipt, expected);
}

void save_note_new_clone(const struct saver *saver, const char *head)
{
	AUTO(work_list_free) struct work_list work = { 0 };

	if (head) {
		work.latest = oid_parse(head);
		ref_list_add(&work.saved, "heads/" GUEST_BRANCH, head);
		ref_list_add(&work.origin_refs, "refs/remotes/origin/base", head);
	}
	write_receipt(saver, &work, &work.latest);
}

static int update_host(struct attempt *attempt, const struct save_repo *save_repo,
		       struct work_list *work, struct err *err)
{
	const struct saver *saver = attempt->saver;
	struct push push = { .save_repo = save_repo,
			     .work = work,
			     .dial = saver->dial,
			     .dry_run = attempt->dry_run };
	size_t left_out = work->left_out.len;

	/* After a crash, a rescue would undo this save if the disk were behind it. */
	if (!attempt->dry_run && saver->flush)
		saver->flush();
	/* The old receipt is void, since the push may land without our hearing of it. */
	if (!attempt->dry_run)
		repo_write_file(saver->run_dir, RECEIPT_FILE, NULL);
	if (push_work(&push, err) < 0) {
		attempt->host_refused = push.refused;
		if (!push.refused || !attempt->best_effort ||
		    partial_push(&push, &work->left_out, err) < 0)
			return -1;
	}
	if (push.over_limit > 0)
		strv_push_owned(&work->left_out,
				xasprintf("there are more than %d branches and stashes to save",
					  SAVES_REFS_MAX - 2));
	attempt->result->latest = push.latest;
	attempt->host_differed = push.differed;
	if (work->left_out.len == left_out && (!attempt->dry_run || !push.differed))
		write_receipt(saver, work, &push.latest);
	return 0;
}

static struct save_repo save_repo_at(const struct saver *saver, const char *dir)
{
	return (struct save_repo){ .user = saver->user, .dir = dir, .scratch_dir = saver->run_dir };
}

/* Makes one attempt, with the private repository in dir. */
static int try_save(struct attempt *attempt, const char *dir, struct err *err)
{
	const struct saver *saver = attempt->saver;
	AUTO(save_repo_free) struct save_repo save_repo = save_repo_at(saver, dir);
	AUTO(work_list_free) struct work_list work = { 0 };
	struct work_scope scope = saver->scope;
	AUTO_FREE char *left_out = NULL;

	attempt->host_refused = attempt->pushed = false;
	scope.best_effort = attempt->best_effort;
	if (!str_eq(dir, saver->save_repo_dir))
		save_repo_borrow(&save_repo, saver->save_repo_dir);
	if (save_repo_prepare(&save_repo, err) < 0 ||
	    work_list_find(&save_repo, &scope, &work, err) < 0)
		return -1;
	if (!matches_receipt(saver, &work, &attempt->result->latest) &&
	    update_host(attempt, &save_repo, &work, err) < 0)
		return -1;
	attempt->pushed = true;
	str_replace(&attempt->result->left_behind, work.left_behind);
	if (work.left_out.len == 0)
		return 0;
	left_out = strv_join_some(&work.left_out, LEFT_OUT_NAMED_MAX);
	return err_set(err, "some work exists only in the VM: %s", left_out);
}

/* 0 if no new file fits there, or dir could not even be created. */
static uint64_t free_bytes(const char *dir)
{
	struct statvfs fs;

	if (statvfs(dir, &fs) < 0 || (fs.f_files > 0 && fs.f_favail < DISK_FULL_BELOW_INODES))
		return 0;
	return (uint64_t)fs.f_bavail * fs.f_frsize;
}

/*
 * A second attempt gets past a file that moved, an earlier push that was still on its way, damage
 * to the private repository, and a full disk. Git's exit status does not tell these apart, so we
 * look for damage ourselves, and then work wherever there is more room: on disk or in memory.
 */
static int try_twice(struct attempt *attempt, struct err *err)
{
	const struct saver *saver = attempt->saver;
	const struct save_repo on_disk = save_repo_at(saver, saver->save_repo_dir);
	AUTO_FREE char *in_memory = xasprintf("%s/" MEMORY_REPO, saver->run_dir);
	struct err ignored;
	uint64_t disk_bytes;
	bool is_disk_full;
	int result;

	if (try_save(attempt, on_disk.dir, err) == 0)
		return 0;
	attempt->best_effort = !attempt->dry_run;
	disk_bytes = free_bytes(on_disk.dir);
	is_disk_full = !attempt->host_refused && disk_bytes < DISK_FULL_BELOW_BYTES;
	if (!attempt->pushed && !is_disk_full)
		save_repo_repair(&on_disk);
	if (!is_disk_full &&
	    (attempt->host_refused || attempt->pushed || disk_bytes >= free_bytes(saver->run_dir)))
		return try_save(attempt, on_disk.dir, err);

	result = try_save(attempt, in_memory, err);
	dir_remove(in_memory, &ignored);
	if (result == 0 || attempt->host_refused || !is_disk_full)
		return result;
	err_wrap(err, "the VM's disk is full");
	return err_hint(err, "Delete some files in the VM.");
}

void save_result_free(struct save_result *result)
{
	free(result->left_behind);
}

/* The receipt of a new clone holds for as long as nothing is written. */
static bool has_nothing_new(const struct saver *saver, struct save_result *out)
{
	AUTO_FREE char *receipt = repo_read_file(saver->run_dir, RECEIPT_FILE);

	if (!receipt || !saver->is_untouched || !saver->is_untouched())
		return false;
	out->latest = oid_parse(receipt);
	return true;
}

int save_now(const struct saver *saver, struct save_result *out, struct err *err)
{
	struct attempt attempt = { .saver = saver, .result = out };
	int result = has_nothing_new(saver, out) ? 0 : try_twice(&attempt, err);

	repo_write_file(saver->run_dir, ERROR_FILE, result < 0 ? err->text : NULL);
	return result;
}

bool save_is_needed(const struct saver *saver)
{
	AUTO(save_result_free) struct save_result unused = { 0 };
	struct attempt attempt = { .saver = saver, .dry_run = true, .result = &unused };
	struct err ignored;

	if (has_nothing_new(saver, &unused))
		return false;
	return try_twice(&attempt, &ignored) < 0 || attempt.host_differed;
}

char *save_last_error(const struct saver *saver)
{
	return repo_read_file(saver->run_dir, ERROR_FILE);
}

void save_tidy(const struct saver *saver)
{
	AUTO_FREE char *needed = repo_read_line(saver->save_repo_dir, NEEDED_BYTES_FILE);
	AUTO(save_repo_free) struct save_repo save_repo = save_repo_at(saver, saver->save_repo_dir);
	AUTO(work_list_free) struct work_list work = { 0 };
	struct err ignored;

	if (dir_usage(save_repo.dir) <= 2 * strtoull(needed, NULL, 10) + SAVE_REPO_SLACK_BYTES)
		return;
	/* Make the last save's commits again: the next push leaves out what they reach. */
	if (dir_remove(save_repo.dir, &ignored) < 0 ||
	    save_repo_prepare(&save_repo, &ignored) < 0 ||
	    work_list_find(&save_repo, &saver->scope, &work, &ignored) < 0)
		return;
	free(needed);
	needed = xasprintf("%" PRIu64 "\n", dir_usage(save_repo.dir));
	repo_write_file(save_repo.dir, NEEDED_BYTES_FILE, needed);
}
