#include "bridge/hide/packer.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "bridge/hide/confine.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/rlimit.h"
#include "common/os/spawn.h"

#define SHA256_HEX_LEN 64
#define RESULT_BYTES_MAX 128 /* an id */
#define LINES_BYTES_MAX (16 * MIB)

/* Files in the packer's folder. */
#define REVISIONS "revisions"
#define OBJECT_LIST "object-list"
#define RESULT "answer"

/* Speed counts for more than size: stored deltas are kept, and no new ones are sought. */
static const char settings[] = "[core]\nrepositoryFormatVersion = 1\nbare\nfsync = none\n"
			       "[pack]\nwindow = 0\ncompression = 1\nwriteReverseIndex = false\n";

static struct installed git;
static struct err why_no_git;

void packer_find_git(void)
{
	installed_free(&git);
	if (installed_find_git(&git, &why_no_git) < 0)
		installed_free(&git);
}

static int write_file(const struct packer *packer, const char *name, const char *text,
		      struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", packer->dir, name);

	return file_write(path, text, strlen(text), 0600, err);
}

static int read_result(const struct packer *packer, struct buf *out, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" RESULT, packer->dir);

	return file_read(path, RESULT_BYTES_MAX, out, err);
}

int packer_open(struct packer *packer, const char *tips, const char *shallow, struct err *err)
{
	AUTO_FREE char *config = xasprintf("%s[extensions]\nobjectFormat = %s\n", settings,
					   str_hex_len(tips) == SHA256_HEX_LEN ? "sha256" : "sha1");

	packer->deadline = clock_deadline(PACKER_TIMEOUT_S * 1000);
	if (git.argv.len == 0) {
		*err = why_no_git;
		return -1;
	}
	for (const char *const *name = ARGV("", "refs", "objects", "objects/info", "objects/pack");
	     *name; name++) {
		AUTO_FREE char *path = xasprintf("%s/%s", packer->dir, *name);

		if (mkdir(path, 0700) < 0)
			return err_sys(err, "cannot create %s", path);
	}
	if (write_file(packer, "HEAD", "ref: refs/heads/none\n", err) < 0 ||
	    write_file(packer, "config", config, err) < 0 ||
	    write_file(packer, "objects/info/alternates", packer->objects, err) < 0)
		return -1;
	return *shallow ? write_file(packer, "shallow", shallow, err) : 0;
}

void packer_close(struct packer *packer)
{
	struct err ignored;

	dir_remove(packer->dir, &ignored);
}

struct job {
	const struct packer *packer;
	const char *input;
	const char *output;
};

static bool redirect(const struct packer *packer, const char *name, int flags, int to)
{
	AUTO_FREE char *path = xasprintf("%s/%s", packer->dir, name);
	AUTO_FD int fd = open(path, flags | O_CLOEXEC, 0600);

	return fd >= 0 && dup2(fd, to) >= 0;
}

static int prepare(void *context, struct err *err)
{
	const struct job *job = context;
	const struct packer *packer = job->packer;

	if (!redirect(packer, job->input, O_RDONLY, STDIN_FILENO) ||
	    !redirect(packer, job->output, O_WRONLY | O_CREAT | O_TRUNC, STDOUT_FILENO))
		return err_sys(err, "cannot open git's input and output");
	if (confine_packer(&git, packer->objects, packer->dir, err) < 0)
		return -1;
	/* An alarm, since the sandbox forbids vmrun-ignores to kill a git that hangs. */
	alarm(clock_left_ms(packer->deadline) / 1000 + 1);
	if (rlimit_lower(RLIMIT_CORE, NO_CORE_BYTES, "core dumps", err) < 0 ||
	    rlimit_lower(RLIMIT_FSIZE, packer->file_bytes_max, "files", err) < 0)
		return -1;
	return rlimit_lower(RLIMIT_DATA, PACKER_MEMORY_BYTES, "memory", err);
}

static int run(struct job job, const char *const *args, struct err *err)
{
	AUTO(capture_free)
	struct capture io = { .timeout_ms = PACKER_TIMEOUT_S * 1000 };
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	struct spawn spawn = {
		.clear_env = true, .dir = job.packer->dir, .prepare = prepare, .context = &job
	};
	int status;

	strv_extend(&argv, strv_array(&git.argv));
	strv_extend(&argv, args);
	strv_extend(&env, strv_array(&git.env));
	strv_extend(&env, ARGV("GIT_DIR=.", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"));
	spawn.argv = strv_array(&argv);
	spawn.env = strv_array(&env);
	status = spawn_capture(&spawn, &io, err);
	if (status <= 0)
		return status;
	if (clock_left_ms(job.packer->deadline) == 0)
		return err_set(err, "git took more than %d s", PACKER_TIMEOUT_S);
	if (status == spawn_status(SIGXFSZ))
		return err_set(err, "it is too big for the limit, or for half of the free space");
	buf_chomp(&io.errors);
	return err_set(err, "git %s failed with status %d: %s", args[0], status,
		       buf_str(&io.errors));
}

/* Runs `git rev-list` over what wanted reach and unwanted do not. */
static int rev_list(const struct packer *packer, const char *wanted, const char *unwanted,
		    const char *const *args, const char *output, struct err *err)
{
	AUTO(buf_free) struct buf revisions = { 0 };
	AUTO(strv_free) struct strv ids = { 0 };

	buf_puts(&revisions, wanted);
	strv_split(&ids, unwanted, strlen(unwanted), '\n');
	for (size_t i = 0; i < ids.len; i++)
		buf_printf(&revisions, "^%s\n", ids.items[i]);
	if (write_file(packer, REVISIONS, buf_str(&revisions), err) < 0)
		return -1;
	return run((struct job){ packer, REVISIONS, output }, args, err);
}

/* Passes no --missing option: if an old tip was pruned, the answer must be no. */
bool packer_reaches(struct packer *packer, const char *tips, const char *others)
{
	AUTO(buf_free) struct buf lost = { 0 };
	struct err ignored;

	return rev_list(packer, others, tips,
			ARGV("rev-list", "--objects", "--max-count=1", "--stdin"), RESULT,
			&ignored) == 0 &&
	       read_result(packer, &lost, &ignored) == 0 && lost.len == 0;
}

void packer_find_ancestor(struct packer *packer, const char *tips, unsigned distance,
			  struct buf *out)
{
	AUTO_FREE char *first = xstrndup(tips, str_hex_len(tips) + 1);
	AUTO_FREE char *skip = xasprintf("--skip=%u", distance);
	struct err ignored;

	if (rev_list(packer, first, "",
		     ARGV("rev-list", "--first-parent", skip, "--max-count=1", "--stdin"), RESULT,
		     &ignored) == 0)
		read_result(packer, out, &ignored);
}

int packer_ask(struct packer *packer, const char *input, const char *const *args,
	       struct strv *lines, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" RESULT, packer->dir);

	if (write_file(packer, REVISIONS, input, err) < 0 ||
	    run((struct job){ packer, REVISIONS, RESULT }, args, err) < 0)
		return -1;
	return file_read_lines(path, LINES_BYTES_MAX, lines, err);
}

int packer_pack(struct packer *packer, const char *tips, const char *known, struct buf *name,
		struct err *err)
{
	AUTO(buf_free) struct buf hash = { 0 };

	/* In two steps, since only rev-list can pass over the trees that a partial clone lacks. */
	if (rev_list(packer, tips, known,
		     ARGV("rev-list", "--objects", "--no-object-names", "--missing=allow-any",
			  "--stdin"),
		     OBJECT_LIST, err) < 0 ||
	    run((struct job){ packer, OBJECT_LIST, RESULT },
		ARGV("pack-objects", "--quiet", "--non-empty", "--delta-base-offset", "pack"),
		err) < 0 ||
	    read_result(packer, &hash, err) < 0)
		return -1;
	if (hash.len > 0)
		buf_printf(name, "pack-%.*s", (int)str_hex_len(hash.data), hash.data);
	return 0;
}
