#include "cloud-init/config/encoding.h"
#include "common/base/str.h"
#include "common/wire/userdata.h"
#include "tests/unit/cloud-init/config/plans.h"

#define BOM "\xef\xbb\xbf"
#define TIMEZONE_GZIP "H4sIAAAAAAAAA1NOzskvTdFNzs9Ly0znKsnMTa3Kz0u1UggNceYCAKRdDUEcAAAA"

static void a_script_is_one_step(void **state)
{
	static const char archive[] = "#!/bin/sh\n\xff\r\n\0\xff";

	(void)state;
	assert_string_equal(plan_of("\n#!/bin/sh\nls"), "script content=#!/bin/sh\nls");
	assert_string_equal(plan_title(), "f:2: script");
	/* What follows a script's text may be an archive. */
	assert_string_equal(plan_of_bytes(archive, sizeof(archive)),
			    "script content=#!/bin/sh\n\xff\r\n");
}

static void editors_leave_no_trace(void **state)
{
	(void)state;
	assert_string_equal(plan_of(BOM "#!/bin/sh\r\nls\r\n"), "script content=#!/bin/sh\nls\n");
	assert_string_equal(plan_of("#!/bin/sh\rls\r"), "script content=#!/bin/sh\nls\n");
	assert_string_equal(plan_of(BOM "\r\n#Cloud-Config \r\ntimezone: UTC\r\n"),
			    "timezone zone=UTC");
	assert_string_equal(plan_of(BOM "#cloud-config\r\nntp: {}\r\n"),
			    "delegate every_boot=1 key=ntp content=#cloud-config\nntp: {}\n");
	assert_string_equal(
		plan_of(BOM "#cloud-boothook\r\nls\r\n"),
		"delegate every_boot=1 key=#cloud-boothook content=#cloud-boothook\nls\n");
}

/* ascii as UTF-16, in either byte order. */
static int parse_utf16(const char *ascii, bool big_endian, struct userdata *out)
{
	AUTO(buf_free) struct buf file = { 0 };

	buf_puts(&file, big_endian ? "\xfe\xff" : "\xff\xfe");
	for (; *ascii; ascii++)
		buf_append(&file, (char[]){ 0, *ascii, 0 } + !big_endian, 2);
	return userdata_parse("f", file.data, file.len, out, &test_err);
}

static void only_yaml_may_be_other_than_utf8(void **state)
{
	(void)state;
	assert_fails(plan_try("\n#!/bin/sh\necho caf\xe9\n"),
		     "f:3: the file is not UTF-8, which a script needs\nSave the file as UTF-8.");
	for (int big_endian = 0; big_endian <= 1; big_endian++) {
		AUTO(userdata_free) struct userdata parsed = { 0 };

		assert_fails(parse_utf16("#!/bin/sh\r\nls\r\n", big_endian, &parsed),
			     "f:1: the file is not UTF-8, which a script needs");
		assert_fails(parse_utf16(CONFIG "ntp: {}\n", big_endian, &parsed),
			     "f:2: ntp: the file is not UTF-8, which the real cloud-init needs");
		assert_ok(parse_utf16("\r\n" CONFIG "timezone: UTC\r\n", big_endian, &parsed));
		assert_string_equal(msg_get(&parsed.request, "zone"), "UTC");
	}
}

static void other_kinds_are_named(void **state)
{
	(void)state;
	assert_contains(plan_of("#include-once\n"), " key=#include-once ");
	assert_contains(plan_of("#cloud-config-archive\n- a"), " key=#cloud-config-archive ");
	assert_contains(plan_of("## template: jinja\n" CONFIG), " key=## template: jinja ");
	assert_contains(plan_of("Content-Type: multipart/mixed\nMIME-Version: 1.0\n"),
			" key=MIME ");
	assert_string_equal(plan_of("#!x\nMIME-Version: 1"), "script content=#!x\nMIME-Version: 1");
}

static void gzip_is_unpacked(void **state)
{
	AUTO(buf_free) struct buf packed = { 0 };

	(void)state;
	buf_puts(&packed, TIMEZONE_GZIP);
	assert_ok(cc_decode_base64(&packed, &test_err));
	assert_string_equal(plan_of_bytes(packed.data, packed.len), "timezone zone=UTC");
	assert_fails(plan_try("\x1f\x8b"), "f: not valid gzip");
}

static void the_header_may_follow_comments_and_markers(void **state)
{
	(void)state;
	assert_string_equal(plan_of("# Mine\n---\n" CONFIG "timezone: UTC"), "timezone zone=UTC");
	assert_contains(plan_of("---\n" CONFIG "---\nntp: {}"),
			"content=" CONFIG "---\n" CONFIG "ntp: {}\n");
	assert_contains(plan_of("#!/bin/sh\n" CONFIG), "script content=");
	assert_fails(plan_try("timezone: UTC\n" CONFIG), "cannot start with");
}

static void a_header_is_required(void **state)
{
	(void)state;
	assert_fails(plan_try("runcmd: [a]\n"), "f:1: user-data cannot start with 'runcmd: [a]'\n"
						"Make the first line '#cloud-config'");
	assert_fails(plan_try("# cloud-config\n"), "cannot start with '# cloud-config'");
	assert_fails(plan_try(""), "there is no user-data");
}

static void files_are_read_up_to_a_limit(void **state)
{
	AUTO_FREE char *large = xasprintf("#!%*d", USERDATA_BYTES_MAX, 0);

	(void)state;
	assert_fails(plan_try(large), "f is larger than");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_script_is_one_step),
		cmocka_unit_test(editors_leave_no_trace),
		cmocka_unit_test(only_yaml_may_be_other_than_utf8),
		cmocka_unit_test(other_kinds_are_named),
		cmocka_unit_test(gzip_is_unpacked),
		cmocka_unit_test(the_header_may_follow_comments_and_markers),
		cmocka_unit_test(a_header_is_required),
		scratch_test(files_are_read_up_to_a_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
