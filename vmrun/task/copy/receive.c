/* The receiver's side of protocol.h. What it stores is described in copies.h. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "bridge/hide/packer.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/digest/digest.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/wire/channel.h"
#include "vmrun/state/store/copies.h"
#include "vmrun/task/copy/receiver.h"

/* The sender may be packing, or waiting for another launch that is. */
#define WAIT_TIMEOUT_MS (60 * 60 * 1000)

/* Files are cached in batches, so that a repeat after a cut need not start over. */
#define BATCH_BYTES (256 * MIB)
/* For more files than this, one sync of the whole file system is quicker. */
#define SYNCED_SINGLY_MAX 64

/* A history that the cache lacks some of. */
struct wanted {
	char *dir;
	char *whole; /* the file that is to say that it has all come */
	struct msg lacks;
};

struct wanted_list {
	struct wanted *items;
	size_t len;
};

static void wanted_list_free(struct wanted_list *list)
{
	for (size_t i = 0; i < list->len; i++) {
		free(list->items[i].dir);
		free(list->items[i].whole);
		msg_free(&list->items[i].lacks);
	}
	free(list->items);
}

static void receiver_free(struct receiver *receiver)
{
	struct err ignored;

	if (receiver->scratch_lock >= 0)
		dir_remove(receiver->scratch, &ignored);
	close_fd(&receiver->scratch_lock);
	close_fd(&receiver->cache_lock);
	free(receiver->root);
	free(receiver->scratch);
	msg_free(&receiver->offer);
	buf_free(&receiver->entries);
	strv_free(&receiver->unsynced);
}

static int expect(const struct receiver *receiver, uint32_t type, struct msg *out, struct err *err)
{
	if (channel_recv(receiver->sock, out, WAIT_TIMEOUT_MS, err) < 0)
		return -1;
	return msg_expect(out, type, err);
}

static int get_keys(const struct msg *offer, const char *field, struct strv *keys, struct err *err)
{
	msg_get_list(offer, field, keys);
	for (size_t i = 0; i < keys->len; i++)
		if (!is_copy_key(keys->items[i]))
			return err_set(err, "the offer has a bad %s", field);
	return 0;
}

/* Gives a synced file a further name. Another receiver may have cached the same meanwhile. */
static int publish(const char *from, const char *to, struct err *err)
{
	return link(from, to) == 0 || errno == EEXIST ? 0 : err_sys(err, "cannot create %s", to);
}

/* Returns 1, or 0 if the sender no longer has the file. */
static int receive_file(struct receiver *receiver, const char *path, bool *is_steady,
			struct err *err)
{
	AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	AUTO(msg_free) struct msg message = { 0 };
	struct timespec times[2];

	if (fd < 0)
		return err_sys(err, "cannot create %s", path);
	for (;;) {
		if (channel_recv(receiver->sock, &message, WAIT_TIMEOUT_MS, err) < 0)
			return -1;
		if (message.type != COPY_DATA)
			break;
		if (fd_write_all(fd, message.body.data, message.body.len) < 0)
			return err_sys(err, "cannot write in %s", receiver->root);
		receiver->unsynced_bytes += message.body.len;
	}
	if (msg_expect(&message, COPY_FILE, err) < 0)
		return -1;
	*is_steady = msg_get_u64(&message, "steady", 0);
	if (!msg_get(&message, "mode"))
		return dir_remove(path, err);
	times[0] = times[1] = (struct timespec){ (time_t)msg_get_u64(&message, "mtime_s", 0),
						 (long)msg_get_u64(&message, "mtime_ns", 0) };
	if (fchmod(fd, (msg_get_u64(&message, "mode", 0) & ACCESSPERMS) | S_IRUSR) < 0 ||
	    futimens(fd, times) < 0 || close(take_fd(&fd)) < 0)
		return err_sys(err, "cannot write in %s", receiver->root);
	return 1;
}

/* Puts the files that have come in a folder of the cache. */
static int cache_batch(struct receiver *receiver, const char *folder, struct err *err)
{
	const struct strv *keys = &receiver->unsynced;

	if (keys->len > SYNCED_SINGLY_MAX && syncfs(receiver->scratch_lock) < 0)
		return err_sys(err, "cannot write in %s", receiver->root);
	for (size_t i = 0; i < keys->len; i++) {
		AUTO_FREE char *from =
			xasprintf("%s/" SCRATCH_FILES "/%s", receiver->scratch, keys->items[i]);
		AUTO_FREE char *to = xasprintf("%s/%s/%s", receiver->root, folder, keys->items[i]);

		if ((keys->len <= SYNCED_SINGLY_MAX && file_sync(from, err) < 0) ||
		    publish(from, to, err) < 0)
			return -1;
	}
	strv_free(&receiver->unsynced);
	receiver->unsynced_bytes = 0;
	return 0;
}

static int receive_files(struct receiver *receiver, const struct strv *keys, struct err *err)
{
	for (size_t i = 0; i < keys->len; i++) {
		AUTO_FREE char *path =
			xasprintf("%s/" SCRATCH_FILES "/%s", receiver->scratch, keys->items[i]);
		bool is_steady = false;
		int result = receive_file(receiver, path, &is_steady, err);

		if (result < 0 || (result > 0 && !is_steady && file_sync(path, err) < 0))
			return -1;
		if (result > 0 && is_steady)
			strv_push(&receiver->unsynced, keys->items[i]);
		else
			receiver->is_inexact = true;
		if (receiver->unsynced_bytes >= BATCH_BYTES &&
		    cache_batch(receiver, COPIES_FILES, err) < 0)
			return -1;
	}
	return cache_batch(receiver, COPIES_FILES, err);
}

/* Appends the keys of the files that the cache lacks, each once. */
static void find_lacking_files(const struct receiver *receiver, struct msg *lacks,
			       struct strv *keys)
{
	struct cursor entries = cursor_over(receiver->entries.data, receiver->entries.len);
	AUTO(strset_free) struct strset seen = { 0 };
	struct received_entry entry;

	for (size_t i = 0; receiver_next_entry(&entries, &entry); i++) {
		AUTO_FREE char *path =
			xasprintf("%s/" COPIES_FILES "/%s", receiver->root, entry.value);

		if (entry.kind == ENTRY_FILE && is_copy_key(entry.value) && !file_exists(path) &&
		    strset_add(&seen, entry.value)) {
			lacks_add(lacks, i);
			strv_push(keys, entry.value);
		}
	}
}

/* Lists. */

static char *list_path(const struct receiver *receiver, const char *key)
{
	return xasprintf("%s/" COPIES_LISTS "/%s", receiver->root, key);
}

static int take_list(struct receiver *receiver, const char *key, bool is_lacking, struct err *err)
{
	AUTO_FREE char *fresh = xasprintf("%s/" SCRATCH_FILES "/%s", receiver->scratch, key);
	AUTO_FREE char *cached = list_path(receiver, key);
	AUTO(msg_free) struct msg list = { 0 };

	if (is_lacking ? expect(receiver, COPY_LIST, &list, err) < 0 ||
				 file_write(fresh, list.body.data, list.body.len, 0600, err) < 0
		       : file_read(cached, MSG_BODY_MAX, &list.body, err) < 0)
		return -1;
	if (is_lacking)
		strv_push(&receiver->unsynced, key);
	else
		utimensat(AT_FDCWD, cached, NULL, 0); /* the cache keeps what was used last */
	buf_append(&receiver->entries, buf_str(&list.body), list.body.len);
	return 0;
}

/* Histories. */

static int answer_commits(const struct receiver *receiver, struct wanted *wanted, struct err *err)
{
	AUTO_FREE char *packs = xasprintf("%s/pack", wanted->dir);
	AUTO_FREE char *dir = xasprintf("%s/git", receiver->scratch);
	AUTO(packer_close)
	struct packer packer = { dir, wanted->dir, .file_bytes_max = UINT64_MAX };
	AUTO(msg_free) struct msg commits = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };

	if (expect(receiver, COPY_COMMITS, &commits, err) < 0 || dir_make(packs, 0700, err) < 0 ||
	    packer_open(&packer, buf_str(&commits.body), "", err) < 0 ||
	    packer_ask(&packer, buf_str(&commits.body),
		       ARGV("cat-file", "--batch-check=%(objectname)"), &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++)
		if (strchr(lines.items[i], ' '))
			lacks_add(&wanted->lacks, i);
	return 0;
}

/* The index comes last, since git overlooks a pack without one. */
static int store_pack(struct receiver *receiver, const char *history, const char *hash,
		      struct err *err)
{
	AUTO_FREE char *packs = xasprintf("%s/pack", history);
	AUTO_FREE char *pack = xasprintf("%s/pack", receiver->scratch);
	AUTO_FREE char *index = xasprintf("%s/idx", receiver->scratch);
	const char *const files[] = { pack, index };
	AUTO(strv_free) struct strv earlier = { 0 };
	bool is_steady;

	if (hash[str_hex_len(hash)] != '\0')
		return err_set(err, "a pack has a bad name");
	for (size_t i = 0; i < ARRAY_LEN(files); i++)
		if (receive_file(receiver, files[i], &is_steady, err) < 0)
			return -1;
	if (dir_list(packs, &earlier, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(files); i++) {
		AUTO_FREE char *to = xasprintf("%s/" HISTORY_PACK_FORMAT ".%s", packs, earlier.len,
					       hash, strrchr(files[i], '/') + 1);

		if (file_rename_synced(files[i], to, err) < 0)
			return -1;
	}
	receiver->unsynced_bytes = 0;
	return 0;
}

static int receive_history(struct receiver *receiver, const struct wanted *wanted, struct err *err)
{
	AUTO(msg_free) struct msg pack = { 0 };

	if (expect(receiver, COPY_PACK, &pack, err) < 0)
		return -1;
	if (msg_get(&pack, "failed")) {
		receiver->is_inexact = true;
		return 0;
	}
	if (msg_get(&pack, "hash") &&
	    store_pack(receiver, wanted->dir, msg_get(&pack, "hash"), err) < 0)
		return -1;
	return file_write(wanted->whole, "", 0, 0600, err);
}

/* Sets the bits from first on. */
static int find_lacking_histories(const struct receiver *receiver, size_t first, struct msg *lacks,
				  struct wanted_list *out, struct err *err)
{
	AUTO(strv_free) struct strv keys = { 0 };
	AUTO(strv_free) struct strv refs = { 0 };

	if (get_keys(&receiver->offer, "history", &keys, err) < 0 ||
	    get_keys(&receiver->offer, "refs", &refs, err) < 0)
		return -1;
	for (size_t i = 0; i < MIN(keys.len, refs.len); i++) {
		AUTO_FREE char *dir =
			xasprintf("%s/" COPIES_HISTORIES "/%s", receiver->root, keys.items[i]);
		AUTO_FREE char *whole = xasprintf("%s/" HISTORY_WHOLE "%s", dir, refs.items[i]);

		if (file_exists(whole))
			continue;
		lacks_add(lacks, first + i);
		ARRAY_PUSH(out->items, out->len,
			   (struct wanted){
				   take_ptr(&dir), take_ptr(&whole), { .type = COPY_LACKS } });
	}
	if (out->len > 0)
		packer_find_git();
	return 0;
}

/* The exchange. */

/* Neither side sends while the other does, or both could wait for room. */
static int receive_lists_and_commits(struct receiver *receiver, struct wanted_list *histories,
				     struct err *err)
{
	AUTO(msg_free) struct msg lacks = { .type = COPY_LACKS };
	AUTO(strv_free) struct strv keys = { 0 };

	if (get_keys(&receiver->offer, "list", &keys, err) < 0)
		return -1;
	for (size_t i = 0; i < keys.len; i++) {
		AUTO_FREE char *path = list_path(receiver, keys.items[i]);

		if (!file_exists(path))
			lacks_add(&lacks, i);
	}
	if (find_lacking_histories(receiver, keys.len, &lacks, histories, err) < 0 ||
	    channel_send(receiver->sock, &lacks, err) < 0)
		return -1;
	for (size_t i = 0; i < keys.len; i++)
		if (take_list(receiver, keys.items[i], lacks_has(&lacks, i), err) < 0)
			return -1;
	for (size_t i = 0; i < histories->len; i++)
		if (answer_commits(receiver, &histories->items[i], err) < 0)
			return -1;
	return cache_batch(receiver, COPIES_LISTS, err);
}

static int fill_cache(struct receiver *receiver, struct err *err)
{
	AUTO(wanted_list_free) struct wanted_list histories = { 0 };
	AUTO(msg_free) struct msg lacks = { .type = COPY_LACKS };
	AUTO(strv_free) struct strv keys = { 0 };

	if (receive_lists_and_commits(receiver, &histories, err) < 0)
		return -1;
	find_lacking_files(receiver, &lacks, &keys);
	for (size_t i = 0; i < histories.len; i++)
		if (channel_send(receiver->sock, &histories.items[i].lacks, err) < 0)
			return -1;
	if (channel_send(receiver->sock, &lacks, err) < 0)
		return -1;
	for (size_t i = 0; i < histories.len; i++)
		if (receive_history(receiver, &histories.items[i], err) < 0)
			return -1;
	return receive_files(receiver, &keys, err);
}

static int open_store(struct receiver *receiver, const char *state_dir, struct err *err)
{
	AUTO_FREE char *lock = NULL, *files = NULL;

	if (dir_make(state_dir, 0700, err) < 0)
		return -1;
	receiver->root = copies_root(state_dir);
	for (const char *const *name = ARGV(COPIES_COPIES, COPIES_SCRATCH, COPIES_FILES,
					    COPIES_LISTS, COPIES_HISTORIES);
	     *name; name++) {
		AUTO_FREE char *dir = xasprintf("%s/%s", receiver->root, *name);

		if (!file_exists(dir) && dir_make(dir, 0700, err) < 0)
			return -1;
	}
	lock = xasprintf("%s/" COPIES_LOCK, receiver->root);
	receiver->cache_lock = file_lock(lock, LOCK_SH, COPY_ANSWER_TIMEOUT_MS, err);
	if (receiver->cache_lock < 0)
		return -1;
	receiver->scratch = xasprintf("%s/" COPIES_SCRATCH "/XXXXXX", receiver->root);
	if (mkdtemp(receiver->scratch))
		receiver->scratch_lock = open(receiver->scratch, O_RDONLY | O_CLOEXEC);
	files = xasprintf("%s/" SCRATCH_FILES, receiver->scratch);
	if (receiver->scratch_lock < 0 || flock(receiver->scratch_lock, LOCK_SH) < 0 ||
	    mkdir(files, 0700) < 0)
		return err_sys(err, "cannot write in %s", receiver->root);
	return 0;
}

/* A copy is named after its offer, so that tasks with the same one share it. */
static int make_copy(struct receiver *receiver, struct copy *out, struct err *err)
{
	const struct buf *offer = &receiver->offer.body;
	AUTO_FREE char *made = xasprintf("%s/" SCRATCH_COPY, receiver->scratch);
	AUTO_FREE char *record = xasprintf("%s/" COPY_OFFER, made);
	AUTO_FREE char *exact = NULL;
	struct copy_key id;

	digest_hex(offer->data, offer->len, id.text, COPY_KEY_LEN);
	exact = xasprintf("%s/" COPIES_COPIES "/%s", receiver->root, id.text);
	out->lock = receiver->is_inexact ? -1 : copies_try_lock(exact, LOCK_SH);
	if (out->lock >= 0) {
		out->dir = take_ptr(&exact);
		return 0;
	}
	if (mkdir(made, 0700) < 0 || (out->lock = copies_try_lock(made, LOCK_SH)) < 0)
		return err_sys(err, "cannot create %s", made);
	if (receiver_unpack(receiver, made, err) < 0 ||
	    file_replace(record, offer->data, offer->len, err) < 0 ||
	    dir_sync_tree(receiver->scratch, SCRATCH_COPY, err) < 0)
		return -1;
	out->dir = xasprintf("%s-%08x", exact, arc4random());
	if (!receiver->is_inexact && rename(made, exact) == 0)
		str_replace(&out->dir, exact);
	else if (rename(made, out->dir) < 0)
		return err_sys(err, "cannot create %s", out->dir);
	return file_sync_parent(out->dir, err);
}

/* A path that the offer gives, in the copy; or NULL. */
static char *path_in(const struct copy *copy, const struct msg *offer, const char *field)
{
	return msg_get(offer, field) ? xasprintf("%s/%s", copy->dir, msg_get(offer, field)) : NULL;
}

static int describe(const struct msg *offer, struct copy *copy, struct err *err)
{
	AUTO_FREE char *top = path_in(copy, offer, "checkout");
	AUTO(strv_free) struct strv names = { 0 };

	msg_get_list(offer, "share", &names);
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *dir = xasprintf("%s/" COPY_SHARES "/%s", copy->dir, names.items[i]);

		shares_push(&copy->shares, names.items[i], dir);
	}
	if (!top)
		return 0;
	copy->checkout = (struct checkout){ xstrdup(top), xasprintf("%s/.git", top),
					    xasprintf("%s/.git", top) };
	copy->repo = path_in(copy, offer, "repo") ?: xstrdup(top);
	str_replace(&copy->project, msg_get(offer, "project") ?: "");
	str_replace(&copy->subfolder, msg_get(offer, "subfolder"));
	str_replace(&copy->base, msg_get(offer, "base"));
	str_replace(&copy->start, msg_get(offer, "start"));
	copy->start_is_work = msg_get(offer, "start_is_work");
	copy->hides_refs = msg_get(offer, "hides_refs");
	if (!copy->project[0] || strpbrk(copy->project, "/."))
		return err_set(err, "the offer names no project");
	return 0;
}

int copy_open(const struct places *places, const char *id, struct copy *out, struct err *err)
{
	AUTO_FREE char *root = copies_root(places->state);
	AUTO_FREE char *record = xasprintf("%s/" COPIES_COPIES "/%s/" COPY_OFFER, root, id);
	AUTO(msg_free) struct msg offer = { 0 };

	out->state_dir = places->state;
	out->dir = xasprintf("%s/" COPIES_COPIES "/%s", root, id);
	out->lock = copies_try_lock(out->dir, LOCK_SH);
	if (out->lock < 0)
		return err_sys(err, "cannot lock %s", out->dir);
	return file_read(record, MSG_BODY_MAX, &offer.body, err) < 0 ? -1
								     : describe(&offer, out, err);
}

static int receive(const struct places *places, int sock, struct copy *out, struct err *err)
{
	AUTO(receiver_free)
	struct receiver receiver = { sock, .cache_lock = -1, .scratch_lock = -1 };

	if (expect(&receiver, COPY_OFFER_MESSAGE, &receiver.offer, err) < 0 ||
	    open_store(&receiver, places->state, err) < 0 || fill_cache(&receiver, err) < 0 ||
	    make_copy(&receiver, out, err) < 0)
		return -1;
	return describe(&receiver.offer, out, err);
}

int copy_receive(const struct places *places, int sock, struct copy *out, struct err *err)
{
	struct err ignored;
	bool is_full;

	out->state_dir = places->state;
	if (receive(places, sock, out, err) == 0)
		return channel_send(sock, &(struct msg){ .type = COPY_STORED }, err);
	is_full = err->code == ENOSPC || err->code == EDQUOT;
	copies_trim_cache(places->state, is_full ? 0 : COPIES_CACHE_BYTES_MAX, &ignored);
	return err_wrap(err, "cannot store the copy");
}
