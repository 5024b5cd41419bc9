#include <fcntl.h>

#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "tests/unit/vmrun/review/pick/rig.h"

static void run(const char *const *argv)
{
	assert_ok(spawn_check(&(struct spawn){ .argv = argv }, NULL, &test_err));
}

static void load_draft(struct rig *rig)
{
	rig_start(rig, ARGV("f", "old\n"));
	test_write("guest/f", "new\n");
	test_write("guest/g", "added\n");
	rig_load(rig);
	rig_choose(rig, "f", ITEM_HUNK, 1);
	rig_choose(rig, "g", ITEM_HUNK, 2);
	test_git("checkout", "config", "commit.gpgSign", "yes");
}

static int enter_with_gnupg(void **state)
{
	AUTO_FREE char *home = NULL;

	if (scratch_enter(state) != 0)
		return -1;
	home = xasprintf("%s/gnupg", (char *)*state);
	setenv("GNUPGHOME", home, 1);
	return dir_make(home, 0700, &test_err);
}

static int leave_with_gnupg(void **state)
{
	run(ARGV("gpgconf", "--kill", "gpg-agent"));
	return scratch_leave(state);
}

static void signs_with_gpg(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	load_draft(&rig);
	assert_fails(rig_publish(&rig), "cannot sign commit 1, so no branch was made");
	run(ARGV("gpg", "--batch", "--passphrase", "", "--quick-generate-key",
		 "Tester <tester@example.com>", "ed25519", "sign", "never"));
	assert_ok(rig_publish(&rig));
	test_git("checkout", "verify-commit", "picked", "picked~");

	test_git("checkout", "config", "--add", "commit.gpgSign", "false");
	assert_ok(rig_publish(&rig));
	assert_string_equal(test_git("checkout", "log", "-1", "--format=%G?", "picked"), "N");
}

static void use_ssh_key(const char *dir)
{
	AUTO_FREE char *key = xasprintf("%s/key", dir);
	AUTO_FREE char *signers = xasprintf("%s/signers", dir);
	AUTO(buf_free) struct buf line = { 0 };

	unsetenv("SSH_AUTH_SOCK");
	run(ARGV("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key));
	buf_puts(&line, "tester@example.com ");
	assert_ok(file_read("key.pub", 4096, &line, &test_err));
	test_write(signers, line.data);
	test_git("checkout", "config", "gpg.format", "ssh");
	test_git("checkout", "config", "user.signingKey", key);
	test_git("checkout", "config", "gpg.ssh.allowedSignersFile", signers);
}

static void signs_with_ssh(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	load_draft(&rig);
	use_ssh_key(*state);
	assert_ok(rig_publish(&rig));
	test_git("checkout", "verify-commit", "picked", "picked~");
}

static void use_signer(const char *dir, const char *body)
{
	AUTO_FREE char *path = xasprintf("%s/signer", dir);

	use_ssh_key(dir);
	write_script(path, body);
	test_git("checkout", "config", "gpg.ssh.program", path);
}

static void a_cancelled_signature_leaves_no_branch(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	load_draft(&rig);
	use_signer(*state, "mkdir ../once 2>&- && exec ssh-keygen \"$@\"\n"
			   "echo Operation cancelled >&2; exit 1");
	assert_fails(rig_publish(&rig), "cannot sign commit 2");
	assert_contains(test_err.text, "Operation cancelled");
	assert_int_equal(rig.made.len, 0);
	assert_string_equal(test_git("checkout", "branch", "--list", "picked"), "");
}

static void the_signer_gets_the_terminal_and_the_locale(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	AUTO_FD int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	AUTO_FD int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	AUTO_FD int terminal = -1;
	int result;

	load_draft(&rig);
	use_signer(*state,
		   "[ \"$(tty) $LC_ALL\" = \"$GPG_TTY C.UTF-8\" ] && exec ssh-keygen \"$@\"");
	assert_int_equal(unlockpt(master), 0);
	terminal = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
	unsetenv("GPG_TTY");
	setenv("LC_ALL", "C.UTF-8", 1);
	assert_int_equal(dup2(terminal, STDIN_FILENO), STDIN_FILENO);
	result = rig_publish(&rig);
	assert_int_equal(dup2(input, STDIN_FILENO), STDIN_FILENO);
	assert_ok(result);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(signs_with_gpg, enter_with_gnupg, leave_with_gnupg),
		scratch_test(signs_with_ssh),
		scratch_test(a_cancelled_signature_leaves_no_branch),
		scratch_test(the_signer_gets_the_terminal_and_the_locale),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
