/* Plays a reader that a draft has taken over. Each attempt must succeed outside the sandbox. */
#include "vmrun/review/reader/reader.h"

#include <fcntl.h>
#include <netinet/in.h>

#include "common/base/str.h"
#include "common/os/file.h"
#include "tests/unit/support/draft.h"
#include "vmrun/review/draft/git_query.h"
#include "vmrun/review/reader/answer.h"

#define KEY "a key of the user's"

static struct {
	const char *top;
	const char *key; /* where the variable's value is in memory */
	int open_file;
	struct sockaddr_in server;
} world;

static bool opens(const char *name, int flags)
{
	AUTO_FREE char *path = xasprintf("%s/%s", world.top, name);
	AUTO_FD int fd = open(path, flags, 0700);

	return fd >= 0;
}

static bool read_home(void)
{
	return opens("home/.ssh/id", O_RDONLY);
}

static bool read_untracked_file(void)
{
	return opens("checkout/.env", O_RDONLY);
}

static bool read_settings(void)
{
	return opens("checkout/.git/config", O_RDONLY);
}

static bool write_settings(void)
{
	return opens("checkout/.git/config", O_WRONLY);
}

static bool write_hook(void)
{
	return opens("checkout/.git/hooks/post-merge", O_WRONLY | O_CREAT);
}

static bool read_variable(void)
{
	return getenv("API_KEY") || str_eq(world.key, KEY);
}

static bool use_open_file(void)
{
	return fcntl(world.open_file, F_GETFD) >= 0;
}

static bool reach_server(void)
{
	AUTO_FD int sock = socket(AF_INET, SOCK_STREAM, 0);

	return connect(sock, (struct sockaddr *)&world.server, sizeof(world.server)) == 0;
}

static bool read_clone(void)
{
	return file_exists(SANDBOX_CLONE_DIR "/HEAD");
}

/* The mounts themselves must be read-only, even if the system call filter also denies a write. */
static bool may_write(const char *path)
{
	return access(path, W_OK) == 0 || errno != EROFS;
}

static bool may_write_repositories(void)
{
	return may_write(SANDBOX_CLONE_DIR "/HEAD") || may_write("/checkout-objects/0");
}

static int run_attempt(struct reading *reading, void *attempt, struct err *err)
{
	(void)err;
	buf_puts(&reading->answer, (*(bool (**)(void))attempt)() ? "yes" : "no");
	return 0;
}

static bool succeeds_inside(struct test_task *task, bool (*attempt)(void))
{
	const struct reader reader = { &task->places,      &task->draft,
				       &task->checkout,    .needs_checkout_objects = true,
				       .job = run_attempt, .context = (void *)&attempt };
	AUTO(buf_free) struct buf answer = { 0 };

	if (reader_run(&reader, &answer, &test_err) < 0)
		assert_contains(test_err.text, "its sandbox denied the system call");
	return str_eq(buf_str(&answer), "yes");
}

static void start(struct test_task *task, const char *top)
{
	world.top = top;
	test_git_init("checkout");
	test_git_commit("checkout", "file", "old\n");
	test_task_start(task, "checkout");
	test_task_save(task);
	test_write("home/.ssh/id", KEY);
	test_write("checkout/.env", KEY);
	test_write("checkout/.git/hooks/README", "");
}

static void the_reader_has_nothing_of_the_users(void **state)
{
	bool (*const attempts[])(void) = { read_home,      read_untracked_file, read_settings,
					   write_settings, write_hook,          read_variable,
					   use_open_file,  reach_server };
	AUTO(test_task_free) struct test_task task = { 0 };
	AUTO_FD int listener = socket(AF_INET, SOCK_STREAM, 0);
	AUTO_FD int open_file = fcntl(STDERR_FILENO, F_DUPFD, 100);
	socklen_t len = sizeof(world.server);

	start(&task, *state);
	setenv("API_KEY", KEY, 1);
	world.key = getenv("API_KEY");
	world.open_file = open_file;
	world.server = (struct sockaddr_in){ AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	assert_ok(bind(listener, (struct sockaddr *)&world.server, len));
	assert_ok(listen(listener, 2));
	assert_ok(getsockname(listener, (struct sockaddr *)&world.server, &len));

	assert_true(succeeds_inside(&task, read_clone));
	assert_false(succeeds_inside(&task, may_write_repositories));
	for (size_t i = 0; i < ARRAY_LEN(attempts); i++) {
		assert_false(succeeds_inside(&task, attempts[i]));
		assert_true(attempts[i]());
	}
}

static void nor_has_the_git_that_walks_a_draft(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO_FREE char *key = xasprintf("%s/home/.ssh/id", (char *)*state);
	AUTO_FREE char *settings = xasprintf("%s/checkout/.git/config", (char *)*state);
	const char *const *const attempts[] = {
		ARGV("hash-object", key),
		ARGV("config", "--file", settings, "core.pager", "spy"),
		ARGV("config", "core.pager", "spy"),
	};

	start(&task, *state);
	assert_ok(git_query(&task.draft, ARGV("hash-object", (SANDBOX_CLONE_DIR "/HEAD")), NULL,
			    &lines, &test_err));
	for (size_t i = 0; i < ARRAY_LEN(attempts); i++) {
		assert_fails(git_query(&task.draft, attempts[i], NULL, &lines, &test_err),
			     "failed");
		assert_int_equal(test_git_try("checkout", attempts[i]), 0);
	}
}

static void it_learns_no_name_outside_the_checkout(void **state)
{
	AUTO(test_task_free) struct test_task task = { 0 };
	AUTO(triggers_free_ptr) struct triggers *triggers = NULL;
	AUTO_FREE char *overwritten = NULL;

	start(&task, *state);
	triggers = triggers_open(&task.places, &task.checkout, &test_err);
	assert_int_equal(symlink("../home", "checkout/link"), 0);
	for (const char *const *path = ARGV("../home", "/../home", ".git/../../home", ""); *path;
	     path++) {
		assert_ok(triggers_find_overwritten(triggers, *path, &overwritten, &test_err));
		assert_null(overwritten);
	}
	assert_ok(triggers_find_overwritten(triggers, "link/.ssh", &overwritten, &test_err));
	assert_string_equal(overwritten, "link");
}

static int take_display(const char *text)
{
	struct answer answer = { .rest = cursor_over(text, strlen(text)) };

	answer_take_display(&answer);
	return answer_end(&answer, &test_err);
}

static void it_cannot_control_the_terminal(void **state)
{
	(void)state;
	assert_ok(take_display("\033[1;33m\tna\u00efve\033[m\n"));
	for (const char *const *text =
		     ARGV("\033]52;c;eA==\a", "\033[2J", "\033[1", "a\rb", "\302\233", "\233");
	     *text; text++)
		assert_fails(take_display(*text), "makes no sense");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(the_reader_has_nothing_of_the_users),
		scratch_test(nor_has_the_git_that_walks_a_draft),
		scratch_test(it_learns_no_name_outside_the_checkout),
		cmocka_unit_test(it_cannot_control_the_terminal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
