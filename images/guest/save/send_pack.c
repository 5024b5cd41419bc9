#include "images/guest/save/send_pack.h"

#include <poll.h>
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

/* Returns 1 and replaces *payload, its line end included; 0 at a flush; or -1. */
static int receive(struct uplink *uplink, struct buf *payload, struct err *err)
{
	for (;;) {
		struct cursor rest = cursor_over(uplink->input.data, uplink->input.len);
		struct pktline packet;
		int found = pktline_parse(&rest, &packet, err);
		size_t len = uplink->input.len - rest.left;

		if (found < 0)
			return -1;
		if (found) {
			buf_truncate(payload, 0);
			buf_append(payload, uplink->input.data + PKTLINE_HEADER_LEN,
				   len - PKTLINE_HEADER_LEN);
			buf_consume(&uplink->input, len);
			return !packet.is_flush;
		}
		if (clock_wait_fd(uplink->sock, POLLIN, clock_deadline(UPLINK_TIMEOUT_MS)) < 0)
			return err_sys(err, "the host does not answer");
		if (fd_read_some(uplink->sock, &uplink->input, PKTLINE_MAX) <= 0)
			return err_set(err, "the host hung up");
	}
}

int uplink_open(struct uplink *uplink, dial_fn *dial, struct err *err)
{
	AUTO(buf_free) struct buf line = { 0 };
	int more;

	uplink->sock = dial(HOST_PORT_GIT_SAVE, err);
	if (uplink->sock < 0)
		return -1;
	while ((more = receive(uplink, &line, err)) > 0) {
		const char *complaint;

		buf_chomp(&line);
		complaint = str_after(buf_str(&line), "ERR ");
		if (complaint)
			return err_set(err, "on the host, %s", complaint);
		tips_add_line(&uplink->refs, buf_str(&line));
	}
	return more;
}

static int send_commands(const struct uplink *uplink, const struct tips *changes, struct err *err)
{
	AUTO(buf_free) struct buf wire = { 0 };

	for (size_t i = 0; i < changes->len; i++) {
		const struct tip *change = &changes->items[i];
		const char *old = tips_find(&uplink->refs, change->name);
		AUTO(buf_free) struct buf line = { 0 };

		buf_printf(&line, "%s %s %s", old[0] ? old : NULL_OID,
			   change->oid.hex[0] ? change->oid.hex : NULL_OID, change->name);
		if (i == 0)
			buf_printf(&line, "%c" FEATURES, '\0');
		buf_printf(&wire, "%04zx", PKTLINE_HEADER_LEN + line.len);
		buf_append(&wire, line.data, line.len);
	}
	buf_puts(&wire, PKTLINE_FLUSH);
	if (fd_write_all(uplink->sock, wire.data, wire.len) < 0)
		return err_sys(err, "cannot write to the host");
	return 0;
}

/* Succeeds only if the report accepts that many refs. */
static int read_verdict(struct uplink *uplink, size_t count, struct err *err)
{
	AUTO(buf_free) struct buf payload = { 0 };
	AUTO(buf_free) struct buf report = { 0 };
	AUTO(buf_free) struct buf said = { 0 };
	struct pktline line;
	struct cursor lines;
	int more;

	while ((more = receive(uplink, &payload, err)) > 0)
		if (payload.len > 0)
			buf_append(payload.data[0] == BAND_REPORT ? &report : &said,
				   payload.data + 1, payload.len - 1);
	if (more < 0 && said.len == 0)
		return -1;
	lines = cursor_over(report.data, report.len);
	while (pktline_parse(&lines, &line, err) > 0 && !line.is_flush) {
		AUTO_FREE char *text = xstrndup(line.text.at, line.text.left);

		if (str_after(text, "ok "))
			count--;
		else if (said.len == 0 && !str_eq(text, "unpack ok"))
			buf_puts(&said, text);
	}
	if (count == 0)
		return 0;
	uplink->refused = true;
	buf_chomp(&said);
	return err_set(err, "the host refused the save: %s", buf_str(&said));
}

int uplink_push(struct uplink *uplink, const struct tips *changes, const struct vault *vault,
		const struct buf *revs, struct err *err)
{
	struct err theirs;

	if (send_commands(uplink, changes, err) < 0)
		return -1;
	if (vault_pack(vault, revs, uplink->sock, err) == 0)
		return read_verdict(uplink, changes->len, err);
	/* If it was the host that stopped listening, it has said why. */
	shutdown(uplink->sock, SHUT_WR);
	read_verdict(uplink, changes->len, &theirs);
	if (uplink->refused && !strstr(theirs.text, "early EOF"))
		*err = theirs;
	return -1;
}

void uplink_close(struct uplink *uplink)
{
	/* To a host that still waits for commands, this says that there are none. */
	if (uplink->sock >= 0)
		send(uplink->sock, PKTLINE_FLUSH, strlen(PKTLINE_FLUSH),
		     MSG_NOSIGNAL | MSG_DONTWAIT);
	close_fd(&uplink->sock);
	tips_free(&uplink->refs);
	buf_free(&uplink->input);
}
