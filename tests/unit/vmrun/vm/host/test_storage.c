/* Which file systems may hold the stores. */
#include <linux/magic.h>
#include <sys/vfs.h>

#include "common/base/str.h"
#include "tests/unit/support/test.h"
#include "vmrun/vm/host/storage.h"

/* Stands in for the C library's, since no test can mount NFS. */
int statfs(const char *file, struct statfs *buf)
{
	*buf = (struct statfs){ .f_type = EXT4_SUPER_MAGIC };
	if (str_eq(file, "nfs"))
		buf->f_type = NFS_SUPER_MAGIC;
	if (str_eq(file, "smb"))
		buf->f_type = SMB2_SUPER_MAGIC;
	return access(file, F_OK);
}

static void a_network_file_system_is_refused_by_name(void **state)
{
	(void)state;
	test_write("nfs/file", "");
	test_write("smb/file", "");
	test_write("local/file", "");
	assert_ok(storage_check_local("local/state/vmrun", "XDG_STATE_HOME", &test_err));
	assert_fails(storage_check_local("nfs/state/vmrun", "XDG_STATE_HOME", &test_err),
		     "nfs/state/vmrun is on NFS");
	assert_contains(test_err.text, "Set XDG_STATE_HOME");
	assert_fails(storage_check_local("smb", "XDG_DATA_HOME", &test_err), "smb is on SMB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_network_file_system_is_refused_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
