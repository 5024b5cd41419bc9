/* The sender's side of protocol.h. All that it reads from the receiver is bits. */
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>

#include "bridge/hide/hidden_paths.h"
#include "bridge/hide/packer.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/strset.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "vmrun/task/copy/plan.h"

#define DATA_BYTES (256 << 10)
#define PACKING_LOCK_TIMEOUT_MS (60 * 60 * 1000)

/* Besides its tips, a history is asked about by its newest commits, and some of the older ones. */
#define NEWEST_COMMITS 256
#define OLDER_COMMITS_STEP 64
#define SEARCHED_COMMITS "16384"

/* A second change so soon after the first may leave a file's times as they are. */
#define TICK_NS 20000000
#define COARSE_TICK_NS 2000000000

/* A history that the receiver lacks some of. */
struct lacking {
	const struct history *history;
	struct strv commits; /* those that it was asked about */
	struct msg lacks;
};

struct sender {
	struct copy_plan *plan;
	int sock;
	struct lacking *lacking;
	size_t lacking_count;
	struct hidden_paths paths;
	struct msg data;
};

static void sender_free(struct sender *sender)
{
	for (size_t i = 0; i < sender->lacking_count; i++) {
		strv_free(&sender->lacking[i].commits);
		msg_free(&sender->lacking[i].lacks);
	}
	free(sender->lacking);
	hidden_paths_close(&sender->paths);
	msg_free(&sender->data);
}

/* A receiver that fails says why and hangs up, which we first notice as we send. */
static int tell(const struct sender *sender, const struct msg *message, struct err *err)
{
	AUTO(msg_free) struct msg reason = { 0 };
	struct err ignored;

	if (channel_send(sender->sock, message, err) == 0)
		return 0;
	if (channel_recv(sender->sock, &reason, 0, &ignored) == 0 && reason.type == MSG_FAILED)
		return msg_expect(&reason, MSG_DONE, err);
	return -1;
}

static int read_lacks(const struct sender *sender, struct msg *lacks, struct err *err)
{
	if (channel_recv(sender->sock, lacks, COPY_ANSWER_TIMEOUT_MS, err) < 0)
		return -1;
	return msg_expect(lacks, COPY_LACKS, err);
}

/* Files. */

/* Sends no more than the file had when it was examined. */
static int send_data(struct sender *sender, int fd, const struct stat *st, struct err *err)
{
	struct buf *body = &sender->data.body;

	for (off_t done = 0; done < st->st_size; done += (off_t)body->len) {
		size_t room = MIN(DATA_BYTES, st->st_size - done);
		ssize_t len;

		buf_truncate(body, 0);
		len = TEMP_FAILURE_RETRY(pread(fd, buf_reserve(body, room), room, done));
		if (len <= 0)
			return len < 0 ? err_sys(err, "cannot read it") : 0;
		buf_commit(body, len);
		if (tell(sender, &sender->data, err) < 0)
			return -1;
	}
	return 0;
}

static int end_file(const struct sender *sender, const struct stat *st, bool is_steady,
		    struct err *err)
{
	AUTO(msg_free) struct msg end = { .type = COPY_FILE };

	msg_add_u64(&end, "mode", st->st_mode & ACCESSPERMS);
	msg_add_u64(&end, "mtime_s", st->st_mtime);
	msg_add_u64(&end, "mtime_ns", st->st_mtim.tv_nsec);
	msg_add_u64(&end, "steady", is_steady);
	return tell(sender, &end, err);
}

static int send_text(struct sender *sender, const char *text, struct err *err)
{
	for (size_t left = strlen(text); left > 0;) {
		size_t len = MIN(DATA_BYTES, left);

		buf_truncate(&sender->data.body, 0);
		buf_append(&sender->data.body, text, len);
		if (tell(sender, &sender->data, err) < 0)
			return -1;
		text += len;
		left -= len;
	}
	return end_file(sender, &(struct stat){ .st_mode = 0644, .st_mtime = 1 }, true, err);
}

/* For a file that nobody changes. */
static int send_fixed(struct sender *sender, int fd, struct err *err)
{
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return err_sys(err, "cannot open it");
	return send_data(sender, fd, &st, err) < 0 ? -1 : end_file(sender, &st, true, err);
}

static bool has_key(const struct entry *entry, const struct stat *st)
{
	return str_eq(plan_file_key(entry->dir, entry->path + entry->name_at, st).text,
		      entry->value);
}

static bool is_fresh(const struct stat *st)
{
	struct timespec now;
	int64_t age_s;

	clock_gettime(CLOCK_REALTIME, &now);
	age_s = now.tv_sec - st->st_ctime;
	return llabs(age_s) <= COARSE_TICK_NS / 1000000000 &&
	       age_s * 1000000000 + now.tv_nsec - st->st_ctim.tv_nsec <
		       (st->st_ctim.tv_nsec == 0 ? COARSE_TICK_NS : TICK_NS);
}

static int open_source(const struct entry *entry)
{
	const char *name = entry->path + entry->name_at;
	AUTO_FREE char *path = xasprintf("%s/%s", entry->dir, name);

	if (entry->source == SOURCE_MADE_UP)
		return made_up_git_open(&(struct made_up_request){ entry->dir, name, true }).fd;
	if (entry->source == SOURCE_STORE)
		return open(path, O_RDONLY | O_CLOEXEC);
	return open_without_symlinks(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
}

/* A file that has changed since the plan was made is judged again, and goes as it is now. */
static int send_file(struct sender *sender, const struct entry *entry, struct err *err)
{
	const struct msg gone = { .type = COPY_FILE };
	AUTO_FD int fd = open_source(entry);
	struct stat st, after;
	bool is_steady;

	if (entry->source == SOURCE_STORE)
		return send_fixed(sender, fd, err);
	if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return tell(sender, &gone, err);
	is_steady = has_key(entry, &st) && !is_fresh(&st);
	if (!is_steady && entry->source == SOURCE_SHARE &&
	    verdict_hides(
		    hidden_paths_check(&sender->paths, entry->dir, entry->path + entry->name_at)))
		return tell(sender, &gone, err);
	if (send_data(sender, fd, &st, err) < 0)
		return -1;
	return end_file(sender, &st, is_steady && fstat(fd, &after) == 0 && has_key(entry, &after),
			err);
}

static int send_files(struct sender *sender, const struct msg *lacks, struct err *err)
{
	const struct copy_plan *plan = sender->plan;

	for (size_t i = 0; i < plan->entry_count; i++) {
		const struct entry *entry = &plan->entries[i];

		if (!lacks_has(lacks, i))
			continue;
		if (entry->kind != ENTRY_FILE)
			return err_set(err,
				       "the other machine asked for a file that was not offered");
		if ((entry->source == SOURCE_TEXT ? send_text(sender, entry->text, err)
						  : send_file(sender, entry, err)) < 0)
			return err_wrap(err, "cannot send %s", entry->path);
	}
	return 0;
}

/* Histories. */

/* A packer in the project's folder. Its name is fixed, so that kills leave at most one. */
struct packing {
	char *dir;
	int lock;
	struct packer packer;
};

static void packing_close(struct packing *packing)
{
	if (packing->lock >= 0)
		packer_close(&packing->packer);
	close_fd(&packing->lock);
	free(packing->dir);
}

static int packing_open(const struct sender *sender, const struct history *history,
			struct packing *out, struct err *err)
{
	const char *project = sender->plan->order.task->project.dir;
	AUTO_FREE char *lock = xasprintf("%s/packing.lock", project);

	out->dir = xasprintf("%s/packing", project);
	out->packer = (struct packer){ out->dir, history->objects, .file_bytes_max = UINT64_MAX };
	out->lock = file_lock(lock, LOCK_EX, PACKING_LOCK_TIMEOUT_MS, err);
	if (out->lock < 0 || dir_remove(out->dir, err) < 0)
		return -1;
	return packer_open(&out->packer, history->tips, history->shallow, err);
}

static void add_commit(struct lacking *lacking, struct strset *seen, const char *id)
{
	if (lacking->commits.len < COPY_COMMITS_MAX && strset_add(seen, id))
		strv_push(&lacking->commits, id);
}

/* Only what the tips reach is named, so the answer tells nothing of what else we have. */
static int ask_about_commits(struct sender *sender, struct lacking *lacking, struct err *err)
{
	const struct history *history = lacking->history;
	AUTO(msg_free) struct msg question = { .type = COPY_COMMITS };
	AUTO(strset_free) struct strset seen = { 0 };
	AUTO(strv_free) struct strv ancestors = { 0 };
	AUTO(strv_free) struct strv tips = { 0 };

	{
		AUTO(packing_close) struct packing packing = { .lock = -1 };

		/* If git fails here, it will again when it packs, and that is reported. */
		if (packing_open(sender, history, &packing, err) == 0)
			packer_ask(&packing.packer, history->tips,
				   ARGV("rev-list", "--max-count=" SEARCHED_COMMITS, "--stdin"),
				   &ancestors, err);
	}
	for (size_t i = 0; i < ancestors.len; i += i < NEWEST_COMMITS ? 1 : OLDER_COMMITS_STEP)
		add_commit(lacking, &seen, ancestors.items[i]);
	strv_split(&tips, history->tips, strlen(history->tips), '\n');
	for (size_t i = 0; i < tips.len; i++)
		add_commit(lacking, &seen, tips.items[i]);
	for (size_t i = 0; i < lacking->commits.len; i++)
		buf_printf(&question.body, "%s\n", lacking->commits.items[i]);
	return tell(sender, &question, err);
}

/* Whether the receiver has the commit by now. A checkout and its share have the same history. */
static bool was_sent(const struct strset *sent, const struct history *history, const char *id)
{
	AUTO_FREE char *pair = xasprintf("%s %s", history->key.text, id);

	return strset_has(sent, pair);
}

struct pack {
	struct buf name; /* empty if nothing was lacking */
	int fds[2];      /* of the pack and its index */
};

static void pack_free(struct pack *pack)
{
	buf_free(&pack->name);
	close_fd(&pack->fds[0]);
	close_fd(&pack->fds[1]);
}

static int make_pack(const struct sender *sender, const struct lacking *lacking,
		     const struct strset *sent, struct pack *out, struct err *err)
{
	static const char *const suffixes[] = { "pack", "idx" };
	const struct history *history = lacking->history;
	AUTO(packing_close) struct packing packing = { .lock = -1 };
	AUTO(buf_free) struct buf known = { 0 };

	for (size_t i = 0; i < lacking->commits.len; i++)
		if (!lacks_has(&lacking->lacks, i) ||
		    was_sent(sent, history, lacking->commits.items[i]))
			buf_printf(&known, "%s\n", lacking->commits.items[i]);
	if (packing_open(sender, history, &packing, err) < 0 ||
	    packer_pack(&packing.packer, history->tips, buf_str(&known), &out->name, err) < 0)
		return -1;
	for (size_t i = 0; out->name.len > 0 && i < ARRAY_LEN(suffixes); i++) {
		AUTO_FREE char *path =
			xasprintf("%s/%s.%s", packing.dir, out->name.data, suffixes[i]);

		out->fds[i] = open(path, O_RDONLY | O_CLOEXEC);
		if (out->fds[i] < 0)
			return err_sys(err, "cannot open %s", path);
	}
	return 0;
}

static int send_pack(struct sender *sender, const struct lacking *lacking, struct strset *sent,
		     struct err *err)
{
	const struct history *history = lacking->history;
	AUTO(pack_free) struct pack pack = { .fds = { -1, -1 } };
	AUTO(msg_free) struct msg message = { .type = COPY_PACK };

	if (make_pack(sender, lacking, sent, &pack, err) < 0) {
		if (history->is_needed)
			return err_wrap(err, "cannot pack the task's history");
		/* As in the file server, a share's files are of use without it. */
		say("warning: cannot show the history in %s: %.*s", history->objects,
		    (int)strcspn(err->text, "\n"), err->text);
		msg_add_u64(&message, "failed", 1);
		return tell(sender, &message, err);
	}
	for (size_t i = 0; i < lacking->commits.len; i++) {
		AUTO_FREE char *pair =
			xasprintf("%s %s", history->key.text, lacking->commits.items[i]);

		strset_add(sent, pair);
	}
	if (pack.name.len == 0)
		return tell(sender, &message, err);
	msg_add(&message, "hash", pack.name.data + strlen("pack-"));
	if (tell(sender, &message, err) < 0 || send_fixed(sender, pack.fds[0], err) < 0)
		return -1;
	return send_fixed(sender, pack.fds[1], err);
}

static int send_lists_and_commits(struct sender *sender, const struct msg *lacks, struct err *err)
{
	const struct copy_plan *plan = sender->plan;

	for (size_t i = 0; i < plan->list_count; i++)
		if (lacks_has(lacks, i) && tell(sender, &plan->lists[i].message, err) < 0)
			return -1;
	for (size_t i = 0; i < plan->history_count; i++)
		if (lacks_has(lacks, plan->list_count + i))
			ARRAY_PUSH(sender->lacking, sender->lacking_count,
				   (struct lacking){ .history = &plan->histories[i] });
	if (sender->lacking_count > 0)
		packer_find_git();
	for (size_t i = 0; i < sender->lacking_count; i++)
		if (ask_about_commits(sender, &sender->lacking[i], err) < 0)
			return -1;
	return 0;
}

int copy_send(struct copy_plan *plan, int sock, struct err *err)
{
	AUTO(sender_free) struct sender sender = { plan, sock, .data.type = COPY_DATA };
	AUTO(strset_free) struct strset sent = { 0 };
	AUTO(msg_free) struct msg lacks = { 0 };

	if (hidden_paths_open(&sender.paths, &plan->policy, err) < 0 ||
	    tell(&sender, &plan->offer, err) < 0 || read_lacks(&sender, &lacks, err) < 0 ||
	    send_lists_and_commits(&sender, &lacks, err) < 0)
		return -1;
	for (size_t i = 0; i < sender.lacking_count; i++) {
		struct lacking *lacking = &sender.lacking[i];

		/* Read through one buffer, and keep no more bits than were asked for. */
		if (read_lacks(&sender, &lacks, err) < 0)
			return -1;
		buf_append(&lacking->lacks.body, buf_str(&lacks.body),
			   MIN(lacks.body.len, lacking->commits.len / 8 + 1));
	}
	if (read_lacks(&sender, &lacks, err) < 0)
		return -1;
	for (size_t i = 0; i < sender.lacking_count; i++)
		if (send_pack(&sender, &sender.lacking[i], &sent, err) < 0)
			return -1;
	return send_files(&sender, &lacks, err);
}

int copy_await(int sock, struct err *err)
{
	AUTO(msg_free) struct msg answer = { 0 };

	if (channel_recv(sock, &answer, COPY_ANSWER_TIMEOUT_MS, err) < 0)
		return -1;
	return msg_expect(&answer, COPY_STORED, err);
}
