#include "tests/fuzz/link/streams.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "common/os/file.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "images/archive/tar_filter.h"
#include "vmrun/cli/report/log_reader.h"
#include "vmrun/state/link/bulk.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/state/link/link.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/copy/protocol.h"

#define ARCHIVE_BYTES_MAX (1 << 20)
#define TOP "agent/"

/* A connection on which all of the stream has come, and then the end. */
static int connect_to(struct cursor stream)
{
	AUTO_FD int theirs = -1;
	struct err err;
	int ours;

	require(channel_pair(&ours, &theirs, &err) == 0);
	send(theirs, stream.at, stream.left, MSG_DONTWAIT);
	return ours;
}

static void read_back(int file, struct buf *out)
{
	lseek(file, 0, SEEK_SET);
	while (fd_read_some(file, out, ARCHIVE_BYTES_MAX) > 0)
		continue;
}

/* Whatever an errand says, or fails with, is shown as plain text. */
static void check_errand(int link)
{
	AUTO_FD int terminal = memfd_create("terminal", 0);
	AUTO_FD int real_stderr = dup(STDERR_FILENO);
	AUTO(msg_free) struct msg answer = { 0 };
	AUTO(buf_free) struct buf shown = { 0 };
	struct err err;

	dup2(terminal, STDERR_FILENO);
	if (errand_await(link, MACHINE, &answer, &err) < 0 ||
	    link_expect_done(&answer, MACHINE, &err) < 0)
		say("%s", err.text);
	dup2(real_stderr, STDERR_FILENO);
	read_back(terminal, &shown);
	require(strlen(buf_str(&shown)) == shown.len && fuzz_is_printable(buf_str(&shown), "\n\t"));
}

struct download {
	int link;
	struct msg chunk;
};

static ssize_t download_next(void *context, const void **data, struct err *err)
{
	struct download *download = context;
	ssize_t len = bulk_receive(download->link, MACHINE, &download->chunk, 0, err);

	*data = download->chunk.body.data;
	return len;
}

static bool stays_inside(const char *path)
{
	AUTO_FREE char *folder = xasprintf("%s/", path ?: "");

	return str_after(folder, TOP) && !strstr(folder, "/../");
}

static void check_members(const struct buf *tar)
{
	struct archive *reader = archive_read_new();
	struct archive_entry *member;

	archive_read_support_format_tar(reader);
	require(archive_read_open_memory(reader, tar->data, tar->len) == ARCHIVE_OK);
	for (int got; (got = archive_read_next_header(reader, &member)) != ARCHIVE_EOF;) {
		require(got >= ARCHIVE_WARN && stays_inside(archive_entry_pathname(member)));
		require(!archive_entry_hardlink(member) ||
			stays_inside(archive_entry_hardlink(member)));
		require((archive_entry_perm(member) & ~ACCESSPERMS) == 0);
	}
	archive_read_free(reader);
}

static void check_archive(int link)
{
	struct download download = { .link = link };
	const struct tar_source source = { MACHINE, TOP, download_next, &download };
	AUTO_FD int out = memfd_create("archive", 0);
	AUTO(buf_free) struct buf tar = { 0 };
	struct err err;

	if (tar_filter_copy_from(&source, out, ARCHIVE_BYTES_MAX, &err) == 0) {
		read_back(out, &tar);
		check_members(&tar);
	}
	msg_free(&download.chunk);
}

/* A tunnel ends with the task's end, or else as unreachable or damaged: never as a crash here. */
static void check_tunnel(struct cursor stream)
{
	AUTO(control_close) struct control control = { .fd = connect_to(stream) };
	struct task task = { .name = xstrdup("t"), .machine = xstrdup(MACHINE) };
	struct err err;

	control_set_away(&control, NULL, &task);
	control_await_turn(&control, 0);
	if (control_await_end(&control, NO_TIMEOUT, &err) == 0)
		require(control.ended.type == CONTROL_ENDED);
	else
		require(err.code != EPIPE && err.code != ESRCH);
}

/* The copy's bits name nothing beyond their own message. */
static void check_bits(struct cursor stream)
{
	AUTO(msg_free) struct msg lacks = { 0 };
	AUTO(msg_free) struct msg again = { 0 };
	struct err err;

	msg_parse(&stream, &lacks, &err);
	for (size_t i = 0; i < 8 * (lacks.body.len + 1); i++)
		if (lacks_has(&lacks, i))
			lacks_add(&again, i);
	require(again.body.len <= lacks.body.len &&
		memcmp(buf_str(&again.body), buf_str(&lacks.body), again.body.len) == 0);
}

/* A discard brings the logs here as they are. Reading one ends, and adds nothing to it. */
static void check_log(struct cursor stream, enum log_format format)
{
	AUTO(log_reader_close) struct log_reader reader = log_reader_for("/nonexistent", format);
	AUTO(msg_free) struct msg entry = { 0 };
	size_t read_bytes = 0;
	struct err err;

	reader.fd = memfd_create("log", 0);
	require(fd_write_all(reader.fd, stream.at, stream.left) == 0);
	while (log_reader_next(&reader, &entry, &err) > 0) {
		read_bytes += entry.body.len;
		require(read_bytes <= stream.left);
	}
}

void check_streams(struct cursor stream)
{
	AUTO_FD int link = connect_to(stream);

	check_errand(link);
	check_archive(link);
	check_tunnel(stream);
	check_bits(stream);
	check_log(stream, LOG_OF_OUTPUT);
	check_log(stream, LOG_OF_EVENTS);
}

static void append_archive(struct buf *seed)
{
	struct archive_entry *member = archive_entry_new();
	struct archive *writer = archive_write_new();
	char tar[2048];
	size_t len;

	archive_write_set_format_ustar(writer);
	archive_write_set_bytes_per_block(writer, 0);
	archive_write_open_memory(writer, tar, sizeof(tar), &len);
	archive_entry_set_pathname(member, TOP "file");
	archive_entry_set_mode(member, AE_IFREG | 04755);
	archive_write_header(writer, member);
	archive_write_free(writer);
	archive_entry_free(member);
	msg_encode(seed, LINK_DATA, tar, len);
}

void append_streams_seed(struct buf *seed)
{
	AUTO(msg_free) struct msg said = { 0 };

	msg_add(&said, "line", "vmrun: building\033]0;title\007");
	msg_encode(seed, LINK_SAID, said.body.data, said.body.len);
	msg_encode(seed, MSG_DONE, "", 0);
	append_archive(seed);
	msg_encode(seed, MSG_DONE, "", 0);
	msg_encode(seed, CONTROL_ENDED, "", 0);
	buf_puts(seed, "\n{\"time\":{\"time\":1}\n");
}
