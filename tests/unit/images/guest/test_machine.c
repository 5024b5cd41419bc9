/* What a boot and a login make of an image's settings, in a folder that stands for its root. */
#include <sys/stat.h>

#include "common/base/str.h"
#include "common/os/file.h"
#include "images/guest/command/login.h"
#include "images/guest/system/conf.h"
#include "images/guest/system/identity.h"
#include "images/guest/system/sysctl.h"
#include "images/guest/system/tmpfiles.h"
#include "tests/unit/support/test.h"

/* Valid until the next call. */
static const char *content_of(const char *path)
{
	static struct buf content;

	buf_truncate(&content, 0);
	assert_ok(file_read(path, 4096, &content, &test_err));
	return buf_str(&content);
}

static void folders_merge_by_name(void **state)
{
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO_FREE char *joined = NULL;

	test_write("usr/lib/x.d/1.conf", "# no\n ; no\n\n  first \r\n");
	test_write("usr/lib/x.d/2.conf", "hidden");
	test_write("etc/x.d/2.conf", "second");
	test_write("lib/x.d/3.conf", "third");
	test_write("usr/lib/x.d/4.conf", "masked");
	assert_ok(symlink("/dev/null", "etc/x.d/4.conf"));
	assert_ok(mkfifo("etc/x.d/5.conf", 0644));
	test_write("etc/x.d/README", "prose");
	conf_read_folders(*state, "x.d", &lines);
	joined = strv_join(&lines, "|");
	assert_string_equal(joined, "first|second|third");
}

static void sysctl_follows_systemds_syntax(void **state)
{
	for (const char *const *path = ARGV("proc/sys/vm/max_map_count", "proc/sys/kernel/pid_max",
					    "proc/sys/net/all/f", "proc/sys/net/lo/f",
					    "proc/sys/net/a.1/f", "proc/sys/net/b.2/f");
	     *path; path++)
		test_write(*path, "old");
	test_write("etc/sysctl.d/a.conf",
		   "no.such = 1\n=\n-\nkernel.pid_max=99\nnet.a/1.f = a = b\n"
		   "/net/b.2/f = 3\n-net.all.f\nnet.*.f = 2\n");
	sysctl_apply(*state);
	assert_string_equal(content_of("proc/sys/vm/max_map_count"), "1048576");
	assert_string_equal(content_of("proc/sys/kernel/pid_max"), "99");
	assert_string_equal(content_of("proc/sys/net/all/f"), "old");
	assert_string_equal(content_of("proc/sys/net/lo/f"), "2");
	assert_string_equal(content_of("proc/sys/net/a.1/f"), "a = b");
	assert_string_equal(content_of("proc/sys/net/b.2/f"), "3");
	assert_false(file_exists("proc/sys/no"));
}

static mode_t mode_of(const char *path)
{
	struct stat st;

	assert_ok(lstat(path, &st));
	return st.st_mode;
}

static void tmpfiles_fills_only_run(void **state)
{
	test_write("usr/lib/tmpfiles.d/a.conf",
		   "d /run/lock 0755\nD! /var/run/a/b 0750 nobody-known -\nd /run/plain\nd\n"
		   "L+ /run/link - - - - a/b\nd /srv/x\nr /run/gone\nd /run/%m\nd "
		   "/run/systemd/seats\n");
	tmpfiles_create(*state);
	assert_int_equal(mode_of("run/lock"), S_IFDIR | 01777);
	assert_int_equal(mode_of("run/a/b"), S_IFDIR | 0750);
	assert_int_equal(mode_of("run/plain"), S_IFDIR | 0755);
	assert_true(S_ISLNK(mode_of("run/link")));
	for (const char *const *path = ARGV("srv", "run/gone", "run/%m", "run/systemd"); *path;
	     path++)
		assert_false(file_exists(*path));
}

static void a_machine_keeps_its_id_until_it_is_an_image(void **state)
{
	AUTO_FREE char *first = NULL;

	test_write("machine-id", "uninitialized\n");
	test_write("default/locale", "LANG=de_DE.UTF-8\n");
	assert_ok(identity_complete(*state, &test_err));
	first = xstrdup(content_of("machine-id"));
	assert_int_equal(str_hex_len(first), 32);
	assert_ok(identity_complete(*state, &test_err));
	assert_string_equal(content_of("machine-id"), first);
	identity_forget_machine(*state);
	assert_ok(identity_complete(*state, &test_err));
	assert_string_not_equal(content_of("machine-id"), first);
	assert_string_equal(content_of("default/locale"), "LANG=de_DE.UTF-8\n");
}

static void only_utc_gives_way_to_the_hosts_zone(void **state)
{
	test_write("zones/Etc/UTC", "utc");
	test_write("zones/Asia/Tokyo", "tokyo");
	test_write("zones/Europe/Paris", "paris");
	test_write("timezone", "Etc/UTC\n");
	assert_ok(symlink("zones/Etc/UTC", "localtime"));
	assert_ok(identity_set_time_zone(*state, "zones", "Not/There", &test_err));
	assert_string_equal(content_of("localtime"), "utc");
	assert_ok(identity_set_time_zone(*state, "zones", "Asia/Tokyo", &test_err));
	assert_ok(identity_set_time_zone(*state, "zones", "Europe/Paris", &test_err));
	assert_string_equal(content_of("localtime"), "tokyo");
	assert_string_equal(content_of("timezone"), "Asia/Tokyo\n");
}

static void a_login_has_the_images_variables(void **state)
{
	static char shell[] = "/bin/sh";
	const struct user user = { .name = "u", .home = "/h", .uid = 7, .shell = shell };
	AUTO(strv_free) struct strv env = { 0 };
	AUTO_FREE char *joined = NULL;

	test_write("environment", "export A='a b'\nB=\"\nC=\nno variable\n=x\nPATH=\"/bin:$X\"\n");
	test_write("default/locale", "LANG=de_DE.UTF-8\n");
	login_environment(&user, *state, &env);
	login_add_own_programs(&user, &env);
	login_add_own_programs(&user, &env);
	joined = strv_join(&env, "|");
	assert_string_equal(strstr(joined, "XDG"),
			    "XDG_RUNTIME_DIR=/run/user/7|A=a b|B=\"|C=|PATH=/bin:$X|"
			    "LANG=de_DE.UTF-8|PATH=/h/.local/bin:/bin:$X");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(folders_merge_by_name),
		scratch_test(sysctl_follows_systemds_syntax),
		scratch_test(tmpfiles_fills_only_run),
		scratch_test(a_machine_keeps_its_id_until_it_is_an_image),
		scratch_test(only_utc_gives_way_to_the_hosts_zone),
		scratch_test(a_login_has_the_images_variables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
