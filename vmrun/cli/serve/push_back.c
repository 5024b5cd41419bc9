#include "vmrun/cli/serve/push_back.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "bridge/git/push.h"
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/wire/pktline.h"
#include "common/wire/saves.h"
#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/libgit.h"

/* The client checks each object of a pack before it answers. */
#define INBOX_TIMEOUT_MS (60 * 60 * 1000)

/* Appends the next packet's text to lines. Returns 1, 0 for a flush, or -1. Reads no further. */
static int read_packet(int sock, struct strv *lines, struct err *err)
{
	AUTO(buf_free) struct buf input = { 0 };

	for (;;) {
		struct cursor rest = cursor_over(input.data, input.len);
		struct pktline packet;
		int found = pktline_parse(&rest, &packet, err);
		size_t len = PKTLINE_HEADER_LEN;

		if (found != 0) {
			if (found > 0 && !packet.is_flush)
				strv_push_owned(lines, xstrndup(packet.text.at, packet.text.left));
			return found < 0 ? -1 : !packet.is_flush;
		}
		if (input.len >= PKTLINE_HEADER_LEN) {
			AUTO_FREE char *header = xstrndup(input.data, PKTLINE_HEADER_LEN);

			len = strtoul(header, NULL, 16);
		}
		if (clock_wait_fd(sock, POLLIN, clock_deadline(INBOX_TIMEOUT_MS)) < 0 ||
		    fd_read_some(sock, &input, len - input.len) <= 0)
			return err_set(err, "the client hung up");
	}
}

static int read_section(int sock, struct strv *lines, struct err *err)
{
	int more;

	while ((more = read_packet(sock, lines, err)) > 0)
		continue;
	return more;
}

static int read_listed_refs(int sock, struct ref_list *out, struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };

	if (read_section(sock, &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++) {
		char *line = lines.items[i];

		if (str_hex_len(line) != OID_HEX_LEN || line[OID_HEX_LEN] != ' ')
			continue;
		line[OID_HEX_LEN] = '\0';
		ref_list_push(out, line + OID_HEX_LEN + 1, line);
	}
	ref_list_sort(out);
	return 0;
}

static void add_update(const struct ref_list *listed, const char *name, const char *oid,
		       struct ref_list *changes)
{
	if (changes->len < PUSH_REFS_MAX && oid && !ref_list_find(changes, name) &&
	    !str_eq(ref_list_find_sorted(listed, name) ?: "", oid))
		ref_list_push(changes, name, oid);
}

/* Deletions go in a push of their own, since a new name may clash with one that has gone. */
static void list_changes(const struct ref_list *listed, const struct ref_list *wanted,
			 enum ref_group group, struct ref_list *changes)
{
	for (const struct ref *ref = listed->items; ref < listed->items + listed->len; ref++)
		if (ref_group_deletes(group, ref->name) && !ref_list_find_sorted(wanted, ref->name))
			add_update(listed, ref->name, "", changes);
	if (changes->len > 0)
		return;
	/* The journal reaches every save, so it goes with the first of them. */
	add_update(listed, SAVES_JOURNAL, ref_list_find_sorted(wanted, SAVES_JOURNAL), changes);
	for (const struct ref *ref = wanted->items; ref < wanted->items + wanted->len; ref++)
		add_update(listed, ref->name, ref->oid, changes);
}

static void exclude(git_odb *objects, const char *id, struct buf *revs)
{
	git_oid oid;

	if (git_oid_fromstr(&oid, id) == 0 && git_odb_exists(objects, &oid))
		buf_printf(revs, "^%s\n", git_oid_tostr_s(&oid));
}

/* Returns a file that tells git what to pack. */
static int write_revs(const struct project *project, const struct ref_list *changes,
		      const struct ref_list *listed, const struct strv *have, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *objects = NULL;
	AUTO(buf_free) struct buf revs = { 0 };
	AUTO_FD int file = memfd_create("revs", MFD_CLOEXEC);

	if (libgit_open_objects(project->bare_clone, &objects, err) < 0)
		return -1;
	for (size_t i = 0; i < changes->len; i++)
		buf_printf(&revs, "%s\n", changes->items[i].oid);
	for (size_t i = 0; i < listed->len; i++)
		exclude(objects, listed->items[i].oid, &revs);
	for (size_t i = 0; i < have->len; i++)
		exclude(objects, have->items[i], &revs);
	if (file < 0 || fd_write_all(file, revs.data, revs.len) < 0)
		return err_sys(err, "cannot list what to send");
	return take_fd(&file);
}

static int send_commands(int sock, const struct ref_list *changes, const struct ref_list *listed,
			 struct err *err)
{
	AUTO(buf_free) struct buf wire = { 0 };

	for (const struct ref *ref = changes->items; ref < changes->items + changes->len; ref++) {
		AUTO(buf_free) struct buf line = { 0 };

		buf_printf(&line, "%s %s %s", ref_list_find_sorted(listed, ref->name) ?: NULL_OID,
			   ref->oid[0] ? ref->oid : NULL_OID, ref->name);
		if (ref == changes->items)
			buf_printf(&line, "%creport-status", '\0');
		buf_printf(&wire, "%04zx", PKTLINE_HEADER_LEN + line.len);
		buf_append(&wire, line.data, line.len);
	}
	buf_puts(&wire, PKTLINE_FLUSH);
	if (fd_write_all(sock, wire.data, wire.len) < 0)
		return err_sys(err, "cannot write to the client");
	return 0;
}

/* The pack goes straight to the client, so that a full disk here keeps no work from leaving. */
static int send_with_pack(const struct project *project, const struct ref_list *changes,
			  const struct ref_list *listed, const struct strv *have, int sock,
			  struct err *err)
{
	const char *missing =
		project_is_partial(project) ? "--missing=allow-any" : "--missing=error";
	AUTO_FD int revs = write_revs(project, changes, listed, have, err);
	AUTO(git_free) struct git git = { 0 };
	struct err ignored;

	git_for_store(project->bare_clone, &git);
	/* Once the pack has begun, there is no way to tell the client why it ends early. */
	if (revs < 0 ||
	    git_run_files(&git, ARGV("rev-list", "--objects", "--quiet", missing, "--stdin"), revs,
			  SPAWN_NULL, err) < 0) {
		send_commands(sock, &(struct ref_list){ 0 }, listed, &ignored);
		return -1;
	}
	/* --shallow leaves out the files of every excluded commit, not only of the nearest ones. */
	if (send_commands(sock, changes, listed, err) == 0 &&
	    git_run_files(&git,
			  ARGV("pack-objects", "--revs", "--stdout", "--quiet", "--thin",
			       "--shallow", "--no-sparse", "--delta-base-offset", missing),
			  revs, sock, err) == 0)
		return 0;
	shutdown(sock, SHUT_RDWR);
	return -1;
}

int push_back(const struct task *task, const struct ref_groups *wanted, enum ref_group group,
	      const struct strv *have, int sock, struct err *err)
{
	AUTO(ref_list_free) struct ref_list listed = { 0 };
	AUTO(ref_list_free) struct ref_list changes = { 0 };
	AUTO(strv_free) struct strv report = { 0 };
	bool needs_pack;

	if (read_listed_refs(sock, &listed, err) < 0)
		return -1;
	list_changes(&listed, &wanted->refs[group], group, &changes);
	needs_pack = changes.len > 0 && changes.items[0].oid[0];
	if ((needs_pack ? send_with_pack(&task->project, &changes, &listed, have, sock, err)
			: send_commands(sock, &changes, &listed, err)) < 0)
		return -1;
	return changes.len > 0 ? read_section(sock, &report, err) : 0;
}
