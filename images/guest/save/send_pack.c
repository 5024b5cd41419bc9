#include "images/guest/save/send_pack.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/wire/git.h"
#include "common/wire/guest.h"
#include "common/wire/pktline.h"

#define FEATURES "report-status side-band-64k"
#define BAND_REPORT 1

/* Returns 1 and sets *payload, which keeps its newline; 0 for a flush packet; or -1. */
static int read_packet(struct send_pack *connection, struct buf *payload, struct err *err)
{
	for (;;) {
		struct cursor rest = cursor_over(connection->input.data, connection->input.len);
		struct pktline packet;
		int found = pktline_parse(&rest, &packet, err);
		size_t len = connection->input.len - rest.left;

		if (found < 0)
			return -1;
		if (found) {
			buf_truncate(payload, 0);
			buf_append(payload, connection->input.data + PKTLINE_HEADER_LEN,
				   len - PKTLINE_HEADER_LEN);
			buf_consume(&connection->input, len);
			return !packet.is_flush;
		}
		if (clock_wait_fd(connection->sock, POLLIN, clock_deadline(SEND_PACK_TIMEOUT_MS)) <
		    0)
			return err_sys(err, "the host does not answer");
		if (fd_read_some(connection->sock, &connection->input, PKTLINE_MAX) <= 0)
			return err_set(err, "the host hung up");
	}
}

int send_pack_open(struct send_pack *connection, dial_fn *dial, struct err *err)
{
	AUTO(buf_free) struct buf line = { 0 };
	int more;

	connection->sock = dial(HOST_PORT_GIT_SAVE, err);
	if (connection->sock < 0)
		return -1;
	while ((more = read_packet(connection, &line, err)) > 0) {
		const char *reason;

		buf_chomp(&line);
		reason = str_after(buf_str(&line), "ERR ");
		if (reason)
			return err_set(err, "on the host, %s", reason);
		ref_list_add_line(&connection->refs, buf_str(&line));
	}
	return more;
}

static int send_commands(const struct send_pack *connection, const struct ref_list *changes,
			 struct err *err)
{
	AUTO(buf_free) struct buf wire = { 0 };

	for (size_t i = 0; i < changes->len; i++) {
		const struct ref *change = &changes->items[i];
		const char *old = ref_list_find(&connection->refs, change->name);
		AUTO(buf_free) struct buf line = { 0 };

		buf_printf(&line, "%s %s %s", old[0] ? old : NULL_OID,
			   change->oid.hex[0] ? change->oid.hex : NULL_OID, change->name);
		if (i == 0)
			buf_printf(&line, "%c" FEATURES, '\0');
		buf_printf(&wire, "%04zx", PKTLINE_HEADER_LEN + line.len);
		buf_append(&wire, line.data, line.len);
	}
	buf_puts(&wire, PKTLINE_FLUSH);
	if (fd_write_all(connection->sock, wire.data, wire.len) < 0)
		return err_sys(err, "cannot write to the host");
	return 0;
}

/* Succeeds only if the host's report has an "ok" for each of count refs. */
static int read_report(struct send_pack *connection, size_t count, struct err *err)
{
	AUTO(buf_free) struct buf payload = { 0 };
	AUTO(buf_free) struct buf report = { 0 };
	AUTO(buf_free) struct buf messages = { 0 };
	struct pktline line;
	struct cursor lines;
	int more;

	while ((more = read_packet(connection, &payload, err)) > 0)
		if (payload.len > 0)
			buf_append(payload.data[0] == BAND_REPORT ? &report : &messages,
				   payload.data + 1, payload.len - 1);
	if (more < 0 && messages.len == 0)
		return -1;
	lines = cursor_over(report.data, report.len);
	while (pktline_parse(&lines, &line, err) > 0 && !line.is_flush) {
		AUTO_FREE char *text = xstrndup(line.text.at, line.text.left);

		if (str_after(text, "ok "))
			count--;
		else if (messages.len == 0 && !str_eq(text, "unpack ok"))
			buf_puts(&messages, text);
	}
	if (count == 0)
		return 0;
	connection->refused = true;
	buf_chomp(&messages);
	return err_set(err, "the host refused the save: %s", buf_str(&messages));
}

static int write_pack(const struct save_repo *save_repo, const struct buf *revs, int sock,
		      struct err *err)
{
	/* --shallow leaves out the files of every excluded commit, not only of the nearest ones. */
	const char *const *args =
		ARGV("pack-objects", "--revs", "--stdout", "--quiet", "--thin", "--shallow",
		     "--no-sparse", "--delta-base-offset", "--missing=allow-any");
	AUTO_FD int input = memfd_create("revs", MFD_CLOEXEC);
	const struct save_git git = { .save_repo = save_repo, .streams = (int[]){ input, sock } };

	if (input < 0 || pwrite(input, revs->data, revs->len, 0) != (ssize_t)revs->len)
		return err_sys(err, "cannot list what to save");
	return save_git_run(&git, args, NULL, err);
}

int send_pack_push(struct send_pack *connection, const struct ref_list *changes,
		   const struct save_repo *save_repo, const struct buf *revs, struct err *err)
{
	struct err host_error;
	bool host_hung_up;

	if (send_commands(connection, changes, err) < 0)
		return -1;
	if (write_pack(save_repo, revs, connection->sock, err) == 0)
		return read_report(connection, changes->len, err);
	/* If the host stopped listening, its reason is the cause. If not, git's own error is. */
	host_hung_up = send(connection->sock, "", 0, MSG_NOSIGNAL | MSG_DONTWAIT) < 0;
	shutdown(connection->sock, SHUT_WR);
	read_report(connection, changes->len, &host_error);
	if (connection->refused && host_hung_up)
		*err = host_error;
	return -1;
}

void send_pack_close(struct send_pack *connection)
{
	/* To a host that still waits for commands, this says that there are none. */
	if (connection->sock >= 0)
		send(connection->sock, PKTLINE_FLUSH, strlen(PKTLINE_FLUSH),
		     MSG_NOSIGNAL | MSG_DONTWAIT);
	close_fd(&connection->sock);
	ref_list_free(&connection->refs);
	buf_free(&connection->input);
}
