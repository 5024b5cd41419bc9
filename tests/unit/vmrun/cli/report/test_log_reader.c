#include "common/os/dir.h"
#include "common/wire/guest.h"
#include "tests/unit/support/test.h"
#include "vmrun/cli/report/log_reader.h"
#include "vmrun/state/store/output_log.h"

/* Two entries of one byte fill a file. */
#define ENTRY_BYTES (MSG_HEADER_LEN + 1)
#define FILE_BYTES (2 * (uint64_t)ENTRY_BYTES)

static struct log open_log(uint64_t max_bytes)
{
	struct log log;

	assert_ok(output_log_open(&log, "log", max_bytes, &test_err));
	return log;
}

/* An entry for each letter. */
static void write_letters(struct log *log, const char *letters)
{
	for (; *letters; letters++) {
		AUTO(buf_free) struct buf entry = { 0 };

		msg_encode(&entry, SESSION_STDOUT, letters, 1);
		log_write(log, entry.data, entry.len);
	}
}

/* "~" stands for a notice that entries were missed. */
static void assert_reads(struct log_reader *reader, const char *expected)
{
	AUTO(msg_free) struct msg entry = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	int found;

	while ((found = log_reader_next(reader, &entry, &test_err)) > 0) {
		buf_puts(&text, reader->missed ? "~" : "");
		reader->missed = false;
		buf_append(&text, entry.body.data, entry.body.len);
	}
	assert_ok(found);
	assert_string_equal(buf_str(&text), expected);
}

static void assert_holds(enum log_format format, const char *expected)
{
	AUTO(log_reader_close) struct log_reader reader = log_reader_for("log", format);

	assert_reads(&reader, expected);
}

static void log_is_bounded_and_says_what_it_dropped(void **state)
{
	AUTO(log_close) struct log log = open_log(FILE_BYTES);

	(void)state;
	write_letters(&log, "abcd");
	assert_holds(LOG_OF_OUTPUT, "abcd");
	write_letters(&log, "efghij");
	assert_holds(LOG_OF_OUTPUT, "~ghij");
	assert_ok(dir_empty(".", &test_err));
	assert_holds(LOG_OF_OUTPUT, "");
}

static void follows_across_rotations(void **state)
{
	AUTO(log_reader_close) struct log_reader reader = log_reader_for("log", LOG_OF_OUTPUT);
	AUTO(log_close) struct log log = { 0 };

	(void)state;
	assert_reads(&reader, "");
	log = open_log(FILE_BYTES);
	write_letters(&log, "a");
	assert_reads(&reader, "a");
	write_letters(&log, "bc");
	assert_reads(&reader, "bc");
	write_letters(&log, "defg");
	assert_reads(&reader, "defg");
	write_letters(&log, "hijklm");
	assert_reads(&reader, "h~klm");
}

static void torn_entry_hides_nothing(void **state)
{
	(void)state;
	for (off_t kept = 1; kept < ENTRY_BYTES; kept++) {
		AUTO(log_reader_close)
		struct log_reader reader = log_reader_for("log", LOG_OF_OUTPUT);
		AUTO(log_close) struct log log = open_log(1000);

		write_letters(&log, "ab");
		assert_ok(ftruncate(log.fd, ENTRY_BYTES + kept));
		log_close(&log);
		assert_reads(&reader, "a");

		log = open_log(1000);
		write_letters(&log, "c");
		assert_reads(&reader, "c");
		assert_holds(LOG_OF_OUTPUT, "ac");
		assert_ok(dir_empty(".", &test_err));
	}
}

static void zeroes_left_by_a_power_cut_are_no_entries(void **state)
{
	AUTO(log_close) struct log log = open_log(1000);

	(void)state;
	write_letters(&log, "a");
	assert_ok(ftruncate(log.fd, 100));
	log_close(&log);
	log = open_log(1000);
	write_letters(&log, "b");
	assert_holds(LOG_OF_OUTPUT, "ab");
}

static void events_come_as_whole_lines(void **state)
{
	const char *text = "{\"time\":1}\n{\"time\":2,\"ev{\"time\":3}\n{\"time\":4";

	(void)state;
	test_write("log", text);
	assert_holds(LOG_OF_EVENTS, "{\"time\":1}\n{\"time\":3}\n");
	assert_holds(LOG_OF_BYTES, text);
}

static void a_line_of_countless_torn_events_is_left_out(void **state)
{
	AUTO(buf_free) struct buf text = { 0 };

	(void)state;
	for (int i = 0; i < 100000; i++)
		buf_puts(&text, "{\"time\":");
	buf_puts(&text, "1}\n{\"time\":2}\n");
	test_write("log", text.data);
	assert_holds(LOG_OF_EVENTS, "{\"time\":2}\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(log_is_bounded_and_says_what_it_dropped),
		scratch_test(follows_across_rotations),
		scratch_test(torn_entry_hides_nothing),
		scratch_test(zeroes_left_by_a_power_cut_are_no_entries),
		scratch_test(events_come_as_whole_lines),
		scratch_test(a_line_of_countless_torn_events_is_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
