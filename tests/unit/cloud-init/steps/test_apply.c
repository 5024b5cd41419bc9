#include <sys/stat.h>

#include "cloud-init/steps/apply.h"
#include "cloud-init/steps/tool.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "tests/unit/support/test.h"

#define TIMEOUT_MS 60000

static int certificate_reloads;

static void list_variables(const struct target *target, struct strv *env)
{
	(void)target;
	strv_extend(env, ARGV("PATH=/usr/bin:/bin", "GIVEN=yes"));
}

static int prepare_child(struct err *err)
{
	(void)err;
	return 0;
}

static int reload_certificates(const struct target *target, struct err *err)
{
	(void)target, (void)err;
	certificate_reloads++;
	return 0;
}

static int refuse_to_be_a_guest(struct err *err)
{
	return err_set(err, "not a guest");
}

static struct target target_at(const char *root, int timeout_ms)
{
	return (struct target){
		.root = root,
		.run_dir = "/run",
		.timeout_ms = timeout_ms,
		.deadline = clock_deadline(timeout_ms),
		.list_variables = list_variables,
		.prepare_child = prepare_child,
		.reload_certificates = reload_certificates,
		.check_is_guest = refuse_to_be_a_guest,
	};
}

static void add_content(struct msg *plan, const struct buf *plain)
{
	AUTO(capture_free) struct capture io = { .input = plain->data, .input_len = plain->len };

	assert_ok(spawn_check(&(struct spawn){ .argv = ARGV("base64", "-w0") }, &io, &test_err));
	msg_add(plan, "content", buf_str(&io.out));
}

/* Fields are "key=value". Content is given as it is, and ROOT in it stands for the root. */
static void add_fields(struct msg *plan, const char *root, const char *const *fields)
{
	for (; *fields; fields++) {
		const char *content = str_after(*fields, "content=");
		AUTO(buf_free) struct buf plain = { 0 };
		const char *mark;

		if (!content) {
			buf_append(&plan->body, *fields, strlen(*fields) + 1);
			continue;
		}
		for (; (mark = strstr(content, "ROOT")); content = mark + strlen("ROOT"))
			buf_printf(&plain, "%.*s%s", (int)(mark - content), content, root);
		buf_puts(&plain, content);
		add_content(plan, &plain);
	}
}

static int apply_within(const char *root, int timeout_ms, const char *const *fields)
{
	const struct target target = target_at(root, timeout_ms);
	AUTO(msg_free) struct msg plan = { 0 };

	umask(022);
	add_fields(&plan, root, fields);
	return steps_apply(&target, &plan, &test_err);
}

#define apply(...) apply_within(*state, TIMEOUT_MS, ARGV(__VA_ARGS__))
#define SCRIPT(text) "step=script", ("content=#!/bin/sh\n" text)

static void assert_file(const char *path, mode_t mode, const char *expected)
{
	AUTO(buf_free) struct buf content = { 0 };
	struct stat st;

	assert_ok(file_read(path, 4096, &content, &test_err));
	assert_string_equal(buf_str(&content), expected);
	assert_ok(stat(path, &st));
	assert_int_equal(st.st_mode & ALLPERMS, mode);
}

static void assert_folder(const char *path, mode_t mode)
{
	struct stat st;

	assert_ok(stat(path, &st));
	assert_int_equal(st.st_mode, S_IFDIR | mode);
}

/* With our own ids, so that anyone may give her files. */
static void add_alice(void)
{
	AUTO_FREE char *line =
		xasprintf("alice:x:%u:%u::/home/alice:/bin/sh\n", getuid(), getgid());

	test_write("etc/passwd", line);
}

static void writes_appends_and_follows_links(void **state)
{
	add_alice();
	assert_ok(symlink("a/b/c", "link"));
	assert_ok(apply("step=file", "path=/a/b/c", "mode=600", "content=a longer text\n",
			"step=file", "path=/a/b/c", "mode=600", "content=one\n", "user=alice",
			"step=file", "path=/link", "mode=666", "content=two\n", "append=1",
			"step=file", "path=/empty", "mode=400", "content="));
	assert_file("a/b/c", 0666, "one\ntwo\n");
	assert_file("empty", 0400, "");
	assert_folder("a/b", 0755);
}

static void stops_at_the_first_failure(void **state)
{
	assert_fails(apply("step=file", "title=f:3: write_files", "path=/x", "mode=644", "user=bob",
			   "step=file", "path=/y", "mode=644"),
		     "f:3: write_files: there is no user 'bob'");
	assert_contains(test_err.text, "defer: true");
	assert_false(file_exists("x") || file_exists("y"));
	assert_fails(apply("step=other"), "no step 'other'");
}

static void does_not_wait_for_a_fifo(void **state)
{
	assert_ok(mkfifo("fifo", 0600));
	assert_fails(apply("step=file", "path=/fifo", "mode=644"), "cannot write /fifo");
}

static void runs_scripts_as_the_target_says(void **state)
{
	certificate_reloads = 0;
	assert_ok(dir_make("var/log", 0755, &test_err));
	assert_ok(apply(SCRIPT("pwd; cat; echo $GIVEN $INSTANCE_ID >&2")));
	assert_file("." TOOL_LOG_PATH, 0640, "/\nyes vmrun\n");
	assert_int_equal(certificate_reloads, 1);
}

static void quotes_the_end_of_the_output(void **state)
{
	assert_fails(
		apply(SCRIPT("seq 100000; printf 'a\\0b' >&2; exit 3"), "title=f:1: runcmd"),
		"f:1: runcmd: the script exited with status 3\nIts output ended with:\n99982\n");
	assert_true(str_ends_with(test_err.text, "100000\na?b"));
	assert_fails(apply(SCRIPT("echo oh; kill -9 $$")), "status 137\nIt printed:\noh");
	assert_fails(apply("step=script", "content=#!/no/python\nx"), "program in '#!/no/python'");
}

/* The daemon prints only once the next step has begun, which in turn waits for it. */
static void lets_a_daemon_keep_its_output(void **state)
{
	assert_ok(mkfifo("go", 0600));
	assert_ok(mkfifo("done", 0600));
	assert_ok(apply(SCRIPT("cd 'ROOT'; (cat go && seq 100000; echo $? >done) &"),
			SCRIPT("cd 'ROOT'; echo >go; cat done >status")));
	assert_file("status", 0644, "0\n");
}

static void stops_a_script_at_the_deadline(void **state)
{
	assert_fails(apply_within(*state, 100, ARGV(SCRIPT("yes"))), "the script was stopped");
	assert_fails(apply_within(*state, 100, ARGV(SCRIPT("exec sleep 600 >&- 2>&-"))),
		     "the script was stopped");
}

static void repeats_only_what_every_boot_needs(void **state)
{
	const struct target target = target_at(*state, TIMEOUT_MS);

	assert_ok(steps_repeat(&target, &test_err));
	assert_ok(apply(SCRIPT("mkdir 'ROOT/once'"), "title=first", "every_boot=1",
			SCRIPT("echo a >>'ROOT/order'"), "every_boot=0",
			SCRIPT("echo b >>'ROOT/order'"), "every_boot=1"));
	assert_fails(steps_repeat(&target, &test_err), "first: the script exited");
	assert_file("order", 0644, "a\nb\nb\n");
}

static void sets_the_time_zone(void **state)
{
	char target[64] = "";

	assert_fails(apply("step=timezone", "zone=Asia/Tokyo"), "packages: [tzdata]");
	test_write("usr/share/zoneinfo/UTC", "utc");
	test_write("usr/share/zoneinfo/Asia/Tokyo", "jst");
	assert_fails(apply("step=timezone", "zone=Asia"), "such as Europe/Paris");
	assert_ok(apply("step=timezone", "zone=UTC", "step=timezone", "zone=Asia/Tokyo"));
	assert_file("etc/timezone", 0644, "Asia/Tokyo\n");
	assert_ok(readlink("etc/localtime", target, sizeof(target) - 1));
	assert_string_equal(target, "/usr/share/zoneinfo/Asia/Tokyo");

	assert_ok(unlink("etc/localtime"));
	assert_ok(file_write("etc/localtime", "old", 3, 0644, &test_err));
	assert_ok(apply("step=timezone", "zone=UTC"));
	assert_file("etc/localtime", 0644, "utc");
}

static void gives_a_user_rules_and_keys(void **state)
{
	add_alice();
	assert_ok(apply("step=user", "name=alice", "lock_passwd=0", "sudo=ALL=(ALL) ALL",
			"ssh_key=ssh-rsa AAAA1 old", "ssh_key=ssh-ed25519 AAAA2\n"));
	assert_file("etc/sudoers.d/90-cloud-init-users", 0440,
		    "# Created by vmrun, from user-data\n\n# User rules for alice\nalice ALL=(ALL) "
		    "ALL\n");
	/* Only root could add to it as it is. */
	assert_ok(chmod("etc/sudoers.d/90-cloud-init-users", 0640));
	assert_ok(apply("step=user", "name=alice", "lock_passwd=0", "sudo=A", "sudo=B",
			"ssh_key=no-pty ssh-rsa AAAA1 new"));
	assert_file("etc/sudoers", 0440, "\n#includedir /etc/sudoers.d\n");
	assert_folder("etc/sudoers.d", 0750);
	assert_file("etc/sudoers.d/90-cloud-init-users", 0640,
		    "# Created by vmrun, from user-data\n"
		    "\n# User rules for alice\nalice ALL=(ALL) ALL\n"
		    "\n# User rules for alice\nalice A\nalice B\n");
	assert_folder("home/alice/.ssh", 0700);
	assert_file("home/alice/.ssh/authorized_keys", 0600,
		    "no-pty ssh-rsa AAAA1 new\nssh-ed25519 AAAA2\n");
}

static void names_what_the_image_lacks(void **state)
{
	assert_fails(apply("step=delegate", "key=ntp", "content=x"), "'ntp'");
	assert_contains(test_err.text, "packages: [cloud-init]");
	assert_fails(apply("step=ca_certs", "remove_defaults=0"), "packages: [ca-certificates]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(writes_appends_and_follows_links),
		scratch_test(stops_at_the_first_failure),
		scratch_test(does_not_wait_for_a_fifo),
		scratch_test(runs_scripts_as_the_target_says),
		scratch_test(quotes_the_end_of_the_output),
		scratch_test(lets_a_daemon_keep_its_output),
		scratch_test(stops_a_script_at_the_deadline),
		scratch_test(repeats_only_what_every_boot_needs),
		scratch_test(sets_the_time_zone),
		scratch_test(gives_a_user_rules_and_keys),
		scratch_test(names_what_the_image_lacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
