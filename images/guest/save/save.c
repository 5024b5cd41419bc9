#include "images/guest/save/save.h"

#include <inttypes.h>
#include <sys/statvfs.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/wire/guest.h"
#include "common/wire/saves.h"
#include "images/guest/save/partial_push.h"

/* In run_dir */
#define RECEIPT_FILE "receipt" /* the host's latest, then the survey that it is known to match */
#define ERROR_FILE "error"
#define SPARE_VAULT "vault"

/* In vault_dir */
#define NEEDED_FILE "needed" /* its size when it held one save alone */

#define DISK_FULL_BELOW (1 << 20)
#define LEFT_OUT_NAMED_MAX 3

struct attempt {
	const struct saver *saver;
	const char *vault_dir;
	bool dry_run;
	bool is_last; /* so it saves what it can, if it cannot save all */

	struct save_result *result;
	bool differed;
	bool refused;
	bool delivered; /* all that the survey could take */
};

/* These files only save time or explain, so a failure to write one is none of the save's. */
static void put(const char *dir, const char *name, const char *text)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	struct err ignored;

	if (!text || file_write(path, text, strlen(text), 0600, &ignored) < 0)
		unlink(path);
}

static char *get(const char *dir, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	AUTO(buf_free) struct buf text = { 0 };
	struct err ignored;

	return file_read(path, REPO_FILE_MAX, &text, &ignored) < 0 ? NULL : buf_take(&text);
}

static char *make_receipt(const struct survey *survey, const struct oid *latest)
{
	struct buf text = { 0 };

	buf_printf(&text, "%s\n", latest->hex);
	survey_print(survey, &text);
	buf_puts(&text, "end\n");
	return buf_take(&text);
}

static void put_receipt(const struct saver *saver, const struct survey *survey,
			const struct oid *latest)
{
	AUTO_FREE char *receipt = make_receipt(survey, latest);

	put(saver->run_dir, RECEIPT_FILE, receipt);
}

static bool matches_receipt(const struct saver *saver, const struct survey *survey,
			    struct oid *latest)
{
	AUTO_FREE char *receipt = get(saver->run_dir, RECEIPT_FILE);
	AUTO_FREE char *expected = NULL;

	if (!receipt)
		return false;
	*latest = oid_parse(receipt);
	expected = make_receipt(survey, latest);
	return str_eq(receipt, expected);
}

void save_assume(const struct saver *saver, const char *head)
{
	AUTO(survey_free) struct survey survey = { 0 };

	if (head) {
		survey.latest = oid_parse(head);
		tips_add(&survey.saved, "heads/" GUEST_BRANCH, head);
		tips_add(&survey.pushed, "refs/remotes/origin/base", head);
	}
	put_receipt(saver, &survey, &survey.latest);
}

static int consult_host(struct attempt *attempt, const struct vault *vault, struct survey *survey,
			struct err *err)
{
	const struct saver *saver = attempt->saver;
	struct delivery delivery = {
		.vault = vault,
		.survey = survey,
		.dial = saver->dial,
		.dry_run = attempt->dry_run,
	};
	size_t left_out = survey->left_out.len;

	/* Or else a crash could leave the disk behind this save, and a rescue would undo it. */
	if (!attempt->dry_run && saver->flush)
		saver->flush();
	/* The push may land without our hearing of it. */
	if (!attempt->dry_run)
		put(saver->run_dir, RECEIPT_FILE, NULL);
	if (deliver(&delivery, err) < 0) {
		attempt->refused = delivery.refused;
		if (!delivery.refused || !attempt->is_last ||
		    salvage(&delivery, &survey->left_out, err) < 0)
			return -1;
	}
	if (delivery.over_limit > 0)
		strv_push_owned(&survey->left_out,
				xasprintf("there are more than %d branches and stashes to save",
					  SAVES_REFS_MAX - 2));
	attempt->result->latest = delivery.latest;
	attempt->differed = delivery.differed;
	if (survey->left_out.len == left_out && (!attempt->dry_run || !delivery.differed))
		put_receipt(saver, survey, &delivery.latest);
	return 0;
}

static struct vault vault_at(const struct saver *saver, const char *dir)
{
	return (struct vault){ .user = saver->user, .dir = dir, .scratch_dir = saver->run_dir };
}

static int try_save(struct attempt *attempt, struct err *err)
{
	const struct saver *saver = attempt->saver;
	AUTO(vault_free) struct vault vault = vault_at(saver, attempt->vault_dir);
	AUTO(survey_free) struct survey survey = { 0 };
	struct survey_scope scope = saver->scope;
	AUTO_FREE char *left_out = NULL;

	attempt->refused = attempt->delivered = false;
	scope.takes_what_it_can = attempt->is_last;
	if (attempt->vault_dir != saver->vault_dir)
		vault_borrow(&vault, saver->vault_dir);
	if (vault_prepare(&vault, err) < 0 || survey_take(&vault, &scope, &survey, err) < 0)
		return -1;
	if (!matches_receipt(saver, &survey, &attempt->result->latest) &&
	    consult_host(attempt, &vault, &survey, err) < 0)
		return -1;
	attempt->delivered = true;
	str_replace(&attempt->result->left_behind, survey.left_behind);
	if (survey.left_out.len == 0)
		return 0;
	left_out = strv_join_some(&survey.left_out, LEFT_OUT_NAMED_MAX);
	return err_set(err, "some work exists only in the VM: %s", left_out);
}

static bool is_disk_full(const struct saver *saver, const struct err *cause)
{
	struct statvfs fs;

	return cause->code == ENOSPC || strstr(cause->text, strerror(ENOSPC)) ||
	       strstr(cause->text, "Out of diskspace") ||
	       (statvfs(saver->scope.clone, &fs) == 0 &&
		fs.f_bavail * fs.f_frsize < DISK_FULL_BELOW);
}

static int try_in_memory(struct attempt *attempt, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/" SPARE_VAULT, attempt->saver->run_dir);
	struct attempt spare = *attempt;
	struct err ignored;
	int result;

	spare.vault_dir = dir;
	result = try_save(&spare, err);
	dir_remove(dir, &ignored);
	attempt->differed = spare.differed;
	if (result == 0 || spare.refused)
		return result;
	err_wrap(err, "the VM's disk is full");
	return err_hint(err, "Delete some files in the VM.");
}

/* A second try gets past a file that moved, a push still on its way, and a damaged vault. */
static int try_twice(struct attempt *attempt, struct err *err)
{
	const struct saver *saver = attempt->saver;
	const struct vault vault = vault_at(saver, saver->vault_dir);
	struct err ignored;

	if (try_save(attempt, err) == 0)
		return 0;
	attempt->is_last = !attempt->dry_run;
	if (!attempt->refused && is_disk_full(saver, err))
		return try_in_memory(attempt, err);
	if (strstr(err->text, "corrupt"))
		dir_remove(saver->vault_dir, &ignored);
	else if (!attempt->delivered)
		vault_distrust(&vault);
	return try_save(attempt, err);
}

void save_result_free(struct save_result *result)
{
	free(result->left_behind);
}

int save_now(const struct saver *saver, struct save_result *out, struct err *err)
{
	struct attempt attempt = { .saver = saver, .vault_dir = saver->vault_dir, .result = out };
	int result = try_twice(&attempt, err);

	put(saver->run_dir, ERROR_FILE, result < 0 ? err->text : NULL);
	return result;
}

bool save_is_needed(const struct saver *saver)
{
	AUTO(save_result_free) struct save_result unused = { 0 };
	struct attempt attempt = {
		.saver = saver,
		.vault_dir = saver->vault_dir,
		.dry_run = true,
		.result = &unused,
	};
	struct err ignored;

	return try_twice(&attempt, &ignored) < 0 || attempt.differed;
}

char *save_last_error(const struct saver *saver)
{
	return get(saver->run_dir, ERROR_FILE);
}

void save_tidy(const struct saver *saver)
{
	AUTO_FREE char *needed = repo_read_line(saver->vault_dir, NEEDED_FILE);
	AUTO(vault_free) struct vault vault = vault_at(saver, saver->vault_dir);
	AUTO(survey_free) struct survey survey = { 0 };
	struct err ignored;

	if (dir_usage(vault.dir) <= 2 * strtoull(needed, NULL, 10) + SAVE_VAULT_SLACK)
		return;
	/* The same work gives the same commits, by which the next save knows what the host has. */
	if (dir_remove(vault.dir, &ignored) < 0 || vault_prepare(&vault, &ignored) < 0 ||
	    survey_take(&vault, &saver->scope, &survey, &ignored) < 0)
		return;
	free(needed);
	needed = xasprintf("%" PRIu64 "\n", dir_usage(vault.dir));
	put(vault.dir, NEEDED_FILE, needed);
}
