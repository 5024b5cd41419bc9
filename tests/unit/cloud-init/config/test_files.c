#include <zlib.h>

#include "cloud-init/config/encoding.h"
#include "common/base/str.h"
#include "tests/unit/cloud-init/config/plans.h"

#define FILE_WITH "write_files:\n- path: /f\n  "
#define HI_GZIP "H4sIAAAAAAAAA8vIBACsKpPYAgAAAA=="
#define HI_IN_TWO_MEMBERS "H4sIAAAAAAAAA8sAAOcGa5EBAAAAH4sIAAAAAAAAA8sEAHE2bOYBAAAAAAA="

static void a_file_has_defaults_and_a_clean_path(void **state)
{
	(void)state;
	assert_plan("write_files: [{path: a//b/../c/.}]",
		    "file path=/a/c content= mode=0644 user=root group=root");
	assert_plan_has(FILE_WITH "append: 'Yes'", " append=1");
	assert_string_equal(plan_title(), "f:3: write_files");
	assert_refused("write_files: [{content: x}]", "f:2: write_files: no file is named");
	assert_refused("write_files: [{path: /..}]", "no file is named");
	assert_refused("write_files: {path: /f}", "expected a list");
	assert_refused(FILE_WITH "append: y", "append: expected true or false");
}

static void every_encoding_is_decoded(void **state)
{
	(void)state;
	assert_plan_has(FILE_WITH "content: |\n    a\n    b\n", "content=a\nb\n mode");
	assert_plan_has(FILE_WITH "content: aGk=\n  encoding: text/plain", "content=aGk= ");
	assert_plan_has(FILE_WITH "content: aG k=...\n  encoding: ' B64'", "content=hi ");
	assert_plan_has(FILE_WITH "content: !!binary aGk=", "content=hi ");
	assert_plan_has(FILE_WITH "content: !!binary YUdrPQ==\n  encoding: base64", "content=hi ");
	assert_plan_has(FILE_WITH "encoding: gzip\n  content: !!binary " HI_GZIP, "content=hi ");
	assert_plan_has(FILE_WITH "encoding: gz+b64\n  content: " HI_GZIP, "content=hi ");
	assert_plan_has(FILE_WITH "encoding: gzip+base64\n  content: " HI_IN_TWO_MEMBERS,
			"content=hi ");
}

static void damaged_content_is_refused(void **state)
{
	(void)state;
	assert_refused(FILE_WITH "encoding: base46", "Did you mean 'base64'?");
	assert_refused(FILE_WITH "encoding: b64\n  content: aGk",
		       "f:5: content: the base64 is cut");
	assert_refused(FILE_WITH "encoding: b64\n  content: aGk=aGk=", "not valid base64");
	assert_refused(FILE_WITH "encoding: b64\n  content: a-_k", "base64 for URLs");
	assert_refused(FILE_WITH "encoding: gz\n  content: plain", "not valid gzip");
	assert_refused(FILE_WITH "encoding: gz+b64\n  content: H4sIAAAAAAAA", "cut short");
	assert_refused(FILE_WITH "content: 12", "reads 12 as a number");
}

static void modes_are_read_in_every_spelling(void **state)
{
	const char *const *spellings = ARGV("'0750'", "'750'", "0750", "0o750", "' 0O750'", "488",
					    "0x1e8", "0b111101000", "0_750", "!!str 750");

	(void)state;
	for (; *spellings; spellings++) {
		AUTO_FREE char *text = xasprintf(CONFIG FILE_WITH "permissions: %s", *spellings);

		assert_contains(plan_of(text), "mode=0750");
	}
	assert_plan_has(FILE_WITH "permissions: 420", "mode=0644");
	assert_plan_has(FILE_WITH "permissions: 04755", "mode=4755");
	assert_refused(FILE_WITH "permissions: 644", "as decimal, which is the mode 1204");
	assert_refused(FILE_WITH "permissions: 400", "as decimal, which is the mode 0620");
	assert_refused(FILE_WITH "permissions: 0648", "not a file's mode");
	assert_refused(FILE_WITH "permissions: '10644'", "not a file's mode");
	assert_refused(FILE_WITH "permissions: u+x", "not a file's mode");
	assert_refused(FILE_WITH "permissions: '0000'", "ignores a mode of 0");
}

static void either_half_of_an_owner_may_be_left_out(void **state)
{
	(void)state;
	assert_plan(FILE_WITH "owner: 'a : b'", "file path=/f content= mode=0644 user=a group=b");
	assert_plan(FILE_WITH "owner: a", "file path=/f content= mode=0644 user=a");
	assert_plan(FILE_WITH "owner: None:b", "file path=/f content= mode=0644 group=b");
	assert_plan(FILE_WITH "owner:", "file path=/f content= mode=0644");
	assert_refused(FILE_WITH "owner: 1000:50", "reads 1000:50 as a number");
}

/* Appends an item of write_files that inflates to len bytes. */
static void append_zeros(struct buf *yaml, size_t len)
{
	AUTO(buf_free) struct buf packed = { 0 };
	AUTO_FREE Bytef *zeros = xcalloc(len, 1);
	z_stream stream = { .next_in = zeros, .avail_in = len, .avail_out = len };

	stream.next_out = (Bytef *)buf_reserve(&packed, len);
	assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
	assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
	buf_commit(&packed, stream.total_out);
	deflateEnd(&stream);
	buf_puts(yaml, "- path: /f\n  encoding: gz+b64\n  content: ");
	cc_append_base64(yaml, &packed);
	buf_puts(yaml, "\n");
}

static void all_files_share_one_limit(void **state)
{
	AUTO(buf_free) struct buf yaml = { 0 };

	(void)state;
	buf_puts(&yaml, CONFIG "write_files:\n");
	append_zeros(&yaml, USERDATA_FILES_BYTES_MAX / 2);
	append_zeros(&yaml, USERDATA_FILES_BYTES_MAX / 2);
	assert_ok(plan_try(yaml.data));
	append_zeros(&yaml, 100);
	assert_fails(plan_try(yaml.data), "f:11: content: the files come to more than");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_has_defaults_and_a_clean_path),
		cmocka_unit_test(every_encoding_is_decoded),
		cmocka_unit_test(damaged_content_is_refused),
		cmocka_unit_test(modes_are_read_in_every_spelling),
		cmocka_unit_test(either_half_of_an_owner_may_be_left_out),
		cmocka_unit_test(all_files_share_one_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
