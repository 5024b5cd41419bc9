#include "vmrun/state/job/slurm.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"

/* Shorter than `ls` waits for the whole machine. */
#define LIST_TIMEOUT_MS 7000
#define CHANGE_TIMEOUT_MS 30000

#define SCRIPT_FILE "job.sh"
#define SCRIPT "#!/bin/sh\nexec 2>\"$1\"\nshift\nexec \"$@\"\n"

#define VARIABLES                                                                                  \
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LD_LIBRARY_PATH", "KRB5CCNAME",                \
		"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "GIT_CONFIG_NOSYSTEM",       \
		"http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",  \
		"SSL_CERT_FILE", "SLURM_CONF", "SLURM_CONF_SERVER", "SBATCH_ACCOUNT",              \
		"SBATCH_PARTITION", "SBATCH_QOS"

/* Any state that is not listed here counts as running, which is the safe mistake. */
#define QUEUED_STATES "PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "RESV_DEL_HOLD"
#define ENDING_STATES "COMPLETING", "STAGE_OUT"
#define ENDED_STATES                                                                               \
	"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL",      \
		"DEADLINE", "OUT_OF_MEMORY"

void slurm_environment(struct strv *env)
{
	for (const char *const *name = ARGV(VARIABLES); *name; name++)
		if (getenv(*name))
			strv_push_owned(env, xasprintf("%s=%s", *name, getenv(*name)));
}

static int run(const char *const *argv, const char *dir, struct capture *io, struct err *err)
{
	AUTO_FREE char *found = program_find(argv[0], "slurm-client", err);
	AUTO(strv_free) struct strv env = { 0 };
	int status;

	if (!found)
		return -1;
	slurm_environment(&env);
	status = spawn_capture(
		&(struct spawn){
			.argv = argv, .env = strv_array(&env), .clear_env = true, .dir = dir },
		io, err);
	if (status <= 0)
		return status;
	buf_chomp(&io->errors);
	return err_set(err, "%s", buf_str(&io->errors));
}

static int unreachable(struct err *err)
{
	err_prepend(err, "Slurm's controller is unreachable");
	err->code = SLURM_UNREACHABLE;
	return err_hint(err, "Its jobs go on. Try again when squeue works there.");
}

/* As sinfo gives them: [DAYS-][HOURS:]MINUTES:SECONDS. Returns 0 for "infinite". */
static uint64_t parse_minutes(const char *text)
{
	const char *after_days = strchr(text, '-');
	uint64_t days = after_days ? strtoull(text, NULL, 10) : 0;
	uint64_t seconds = 0;
	char *end;

	text = after_days ? after_days + 1 : text;
	do {
		seconds = seconds * 60 + strtoull(text, &end, 10);
		text = end + 1;
	} while (*end == ':');
	return days * 24 * 60 + seconds / 60;
}

/* Of that partition, or for NULL of the default one. Returns 0 if there is no known limit. */
static uint64_t longest_minutes(const char *partition)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = LIST_TIMEOUT_MS };
	AUTO(strv_free) struct strv lines = { 0 };
	struct err ignored;

	if (run(ARGV("sinfo", "--noheader", "--all", "--format=%P|%l"), "/", &io, &ignored) < 0)
		return 0;
	strv_split(&lines, io.out.data, io.out.len, '\n');
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];
		const char *rest = partition ? str_after(line, partition) : strchr(line, '*');
		const char *limit = rest ? str_after(rest, "*|") ?: str_after(rest, "|") : NULL;

		if (limit)
			return parse_minutes(limit);
	}
	return 0;
}

static const char *option_value(const struct strv *options, const char *prefix)
{
	const char *value = NULL;

	for (size_t i = 0; i < options->len; i++)
		value = str_after(options->items[i], prefix) ?: value;
	return value;
}

/* By default Slurm takes a job that asks for more than its partition allows, and never runs it. */
static void fit_time(struct strv *command)
{
	const char *partition = option_value(command, "--partition=") ?: getenv("SBATCH_PARTITION");
	const char *minutes = option_value(command, "--time=");
	uint64_t longest = minutes ? longest_minutes(partition) : 0;

	if (longest > 0 && strtoull(minutes, NULL, 10) > longest)
		strv_push_owned(command, xasprintf("--time=%" PRIu64, longest));
}

int slurm_submit(const char *dir, const struct strv *options, const char *log,
		 const char *const *argv, uint64_t *id, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = CHANGE_TIMEOUT_MS };
	AUTO_FREE char *script = xasprintf("%s/" SCRIPT_FILE, dir);
	AUTO(strv_free) struct strv command = { 0 };

	strv_extend(&command, ARGV("sbatch", "--parsable", "--nodes=1", "--ntasks=1",
				   "--no-requeue", "--export=ALL", "--output=/dev/null"));
	strv_push_owned(&command, xasprintf("--signal=B:USR1@%d", SLURM_WARNING_S));
	strv_extend(&command, strv_array(options));
	fit_time(&command);
	strv_extend(&command, ARGV(script, log));
	strv_extend(&command, argv);
	if (file_write(script, SCRIPT, strlen(SCRIPT), 0600, err) < 0)
		return -1;
	if (run(strv_array(&command), dir, &io, err) < 0)
		return err_wrap(err, "Slurm did not take the job");
	*id = strtoull(buf_str(&io.out), NULL, 10);
	return *id > 0 ? 0 : err_set(err, "sbatch gave no job id");
}

int slurm_list(struct strv *jobs, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = LIST_TIMEOUT_MS };
	AUTO_FREE char *user = xasprintf("--user=%u", getuid());

	if (run(ARGV("squeue", "--noheader", "--all", "--states=all", user, "--format=%i|%T|%r|%Z"),
		"/", &io, err) < 0)
		return unreachable(err);
	strv_split(jobs, io.out.data, io.out.len, '\n');
	return 0;
}

static bool is_among(const char *state, const char *const *states)
{
	while (*states && !str_eq(*states, state))
		states++;
	return *states != NULL;
}

static enum slurm_phase phase_of(const char *state)
{
	if (is_among(state, ARGV(QUEUED_STATES)))
		return SLURM_QUEUED;
	if (is_among(state, ARGV(ENDING_STATES)))
		return SLURM_ENDING;
	return is_among(state, ARGV(ENDED_STATES)) ? SLURM_ENDED : SLURM_RUNNING;
}

struct slurm_state slurm_find(const struct strv *jobs, uint64_t id, const char *dir_suffix)
{
	AUTO_FREE char *prefix = xasprintf("%" PRIu64 "|", id);
	struct slurm_state found = { .phase = SLURM_ENDED };

	for (size_t i = 0; i < jobs->len; i++) {
		const char *rest = str_after(jobs->items[i], prefix);
		AUTO_FREE char *state = rest ? xstrndup(rest, strcspn(rest, "|")) : NULL;
		const char *words = state;

		if (!rest || !str_ends_with(rest, dir_suffix) || !strchr(rest, '|'))
			continue;
		found.phase = phase_of(state);
		if (found.phase == SLURM_QUEUED)
			words = strchr(rest, '|') + 1;
		snprintf(found.words, sizeof(found.words), "%.*s", (int)strcspn(words, "|"), words);
		break;
	}
	return found;
}

int slurm_cancel(uint64_t id, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = CHANGE_TIMEOUT_MS };
	AUTO_FREE char *number = xasprintf("%" PRIu64, id);

	return run(ARGV("scancel", "--quiet", number), "/", &io, err) < 0 ? unreachable(err) : 0;
}

pid_t slurm_step(uint64_t id, const char *const *argv, int stream, int errors, struct err *err)
{
	AUTO(strv_free) struct strv command = { 0 };
	AUTO(strv_free) struct strv env = { 0 };

	/* The step shares all that the job has. Unbuffered, its streams carry any bytes at once. */
	strv_extend(&command,
		    ARGV("srun", "--overlap", "--whole", "--mem=0", "--nodes=1", "--ntasks=1",
			 "--mpi=none", "--unbuffered", "--quiet", "--export=ALL"));
	strv_push_owned(&command, xasprintf("--jobid=%" PRIu64, id));
	strv_extend(&command, argv);
	slurm_environment(&env);
	return spawn_start(&(struct spawn){ .argv = strv_array(&command),
					    .env = strv_array(&env),
					    .clear_env = true,
					    .dir = "/",
					    .fds = { stream, stream, errors },
					    .fd_count = 3 },
			   err);
}
