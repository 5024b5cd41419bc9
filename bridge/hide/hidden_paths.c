#include "bridge/hide/hidden_paths.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "bridge/hide/private_key.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"

int survey_open(struct survey *survey, const struct hide_policy *policy, struct err *err)
{
	survey->root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (survey->root < 0)
		return err_sys(err, "cannot open /");
	survey->judge = judge_new(policy, survey->root);
	return 0;
}

void survey_close(struct survey *survey)
{
	if (survey->judge) {
		judge_free(take_ptr(&survey->judge));
		close(survey->root);
	}
}

static struct judge_entry examine(const char *path, const char *name)
{
	struct stat st = { 0 };

	fstatat(AT_FDCWD, path, &st, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT);
	return (struct judge_entry){ name, S_ISDIR(st.st_mode), st.st_dev, st.st_ino };
}

static struct folder *enter_share(struct survey *survey, const char *origin)
{
	struct judge_entry share = examine(origin, origin);
	AUTO_FREE char *where = xasprintf(".%s", origin);

	judge_refresh(survey->judge);
	return judge_find_share(survey->judge, &share)
		       ?: judge_enter_share(survey->judge, &share, where, origin);
}

static struct verdict decide_last(struct survey *survey, struct folder *dir,
				  const struct judge_entry *entry, const char *path)
{
	struct verdict verdict = judge_decide(survey->judge, dir, entry);
	AUTO_FD int fd = -1;
	const char *format;
	struct stat st;

	if (verdict_hides(verdict) || entry->is_dir ||
	    !judge_doubts_content(survey->judge, dir, entry->name) || lstat(path, &st) < 0 ||
	    !S_ISREG(st.st_mode))
		return verdict;
	fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	format = private_key_find_in_file(fd);
	return format ? (struct verdict){ .reason = HIDE_KEY, .rule = format } : verdict;
}

static struct verdict decide(struct survey *survey, const char *origin, const char *path,
			     bool *is_dir)
{
	struct folder *dir = enter_share(survey, origin);
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(buf_free) struct buf whole = { 0 };

	strv_split(&names, path, strlen(path), '/');
	buf_puts(&whole, origin);
	for (size_t i = 0; i < names.len; i++) {
		struct folder *inner;
		struct judge_entry entry;

		buf_printf(&whole, "/%s", names.items[i]);
		entry = examine(whole.data, names.items[i]);
		*is_dir = entry.is_dir;
		inner = i + 1 < names.len ? judge_enter(survey->judge, dir, &entry) : NULL;
		if (!inner)
			return decide_last(survey, dir, &entry, whole.data);
		dir = inner;
	}
	return (struct verdict){ 0 };
}

struct verdict survey_path(struct survey *survey, const char *origin, const char *path)
{
	bool is_dir;

	return decide(survey, origin, path, &is_dir);
}

bool survey_walk(struct survey *survey, const char *origin, survey_fn *report, void *context)
{
	AUTO(strv_free) struct strv queue = { 0 };
	struct err ignored;

	strv_push(&queue, "");
	for (size_t next = 0; next < queue.len; next++) {
		AUTO_FREE char *dir = xasprintf("%s/%s", origin, queue.items[next]);
		AUTO(strv_free) struct strv names = { 0 };

		/* What we cannot list, the guest cannot either. */
		dir_list(dir, &names, &ignored);
		for (size_t i = 0; i < names.len; i++) {
			AUTO_FREE char *bare = xasprintf("%s%s", queue.items[next], names.items[i]);
			bool is_dir = false;
			struct verdict verdict = decide(survey, origin, bare, &is_dir);
			AUTO_FREE char *path = xasprintf("%s%s", bare, is_dir ? "/" : "");

			if (++survey->names_seen > SURVEY_NAMES_MAX)
				return false;
			if ((verdict_hides(verdict) || verdict.scrubbed) &&
			    !report(context, path, verdict))
				return false;
			if (is_dir && !verdict_hides(verdict) && !verdict.scrubbed)
				strv_push(&queue, path);
		}
	}
	return true;
}
