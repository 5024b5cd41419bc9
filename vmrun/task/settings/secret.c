/* Finds a task's secrets and gets their keys. No error quotes a key, or a command's output. */
#include "vmrun/task/settings/secret.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <termios.h>

#include "bridge/request_filter/route.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "vmrun/task/settings/secret_definition.h"
#include "vmrun/task/settings/settings.h"

#define VENDORS_FILE "vendors.yaml"
#define KEY_LEN_MAX 8192
#define COMMAND_OUTPUT_MAX 65536
#define COMMAND_TIMEOUT_MS 120000 /* time to type a passphrase */

/* The limits that vmrun ships for the model vendors' APIs. Trusts that file. */
static int read_vendors(struct secret_list *vendors, struct err *err)
{
	AUTO_FREE char *path = program_libexec(VENDORS_FILE, err);
	AUTO(doc_free) struct doc doc = { 0 };

	if (!path || doc_read(path, &doc, err) < 0)
		return -1;
	return secret_define_all(doc.root, &(struct setting_source){ 0 }, vendors, err);
}

/* The upstream's path, with no slash at its end. The caller frees it. */
static char *path_of(const struct secret *secret)
{
	char *path = xstrdup(secret_upstream(secret).path);

	while (str_ends_with(path, "/"))
		path[strlen(path) - 1] = '\0';
	return path;
}

/* Makes the vendor's routes relative to the user's upstream, which may or may not end in /v1. */
static void move_routes(struct secret *vendor, const struct secret *secret)
{
	AUTO_FREE char *from = path_of(vendor);
	AUTO_FREE char *to = path_of(secret);

	for (size_t i = 0; i < vendor->filter.routes.len; i++) {
		AUTO_FREE char *route = vendor->filter.routes.items[i];

		vendor->filter.routes.items[i] = route_move(route, from, to);
	}
}

/*
 * Gives a secret the limits of the vendor on whose host its upstream is, or else of the vendor
 * whose name it has. Returns 1 in the first case, otherwise 0; or -1.
 */
static int add_vendor_limits(struct secret *secret, struct err *err)
{
	AUTO(secret_list_free) struct secret_list vendors = { 0 };
	struct secret *vendor;

	if (read_vendors(&vendors, err) < 0)
		return -1;
	for (vendor = vendors.items; vendor < vendors.items + vendors.len; vendor++) {
		if (!secret_is_on_host(secret, vendor->upstream))
			continue;
		move_routes(vendor, secret);
		request_filter_extend(&secret->filter, &vendor->filter);
		return 1;
	}
	vendor = secret_list_find(&vendors, secret->name);
	if (vendor)
		request_filter_extend(&secret->filter, &vendor->filter);
	return 0;
}

static int no_such_limit(const struct secret *secret, const char *name, struct err *err)
{
	AUTO(strv_free) struct strv known = { 0 };
	AUTO_FREE char *names = NULL;

	for (size_t i = 0; i < secret->filter.limits.len; i++)
		if (!strv_contains(&known, secret->filter.limits.items[i]))
			strv_push(&known, secret->filter.limits.items[i]);
	strv_push(&known, SECRET_LIFT_ALL);
	names = strv_join(&known, ", ");
	err_format(err, 0, "the secret '%s' has no limit '%s' to lift", secret->name, name);
	return err_hint(err, "Choose from: %s", names);
}

static int lift_limits(struct secret *secret, struct err *err)
{
	const struct strv *lifted = &secret->lifted;

	for (size_t i = 0; i < lifted->len; i++)
		if (!str_eq(lifted->items[i], SECRET_LIFT_ALL) &&
		    !strv_contains(&secret->filter.limits, lifted->items[i]))
			return no_such_limit(secret, lifted->items[i], err);
	for (size_t i = 0; i < lifted->len; i++)
		request_filter_lift(&secret->filter, lifted->items[i]);
	if (strv_contains(lifted, SECRET_LIFT_ALL))
		request_filter_free(&secret->filter);
	return 0;
}

/* Whether the key comes from the tool's own variable. Such a key belongs with the tool's URL
 * variable, which may name a gateway. */
static bool takes_usual_key(const struct secret *secret)
{
	return secret->from_env && (!secret->key_env || str_eq(secret->from_env, secret->key_env));
}

int secret_resolve(const struct settings *settings, const struct places *places, const char *name,
		   const struct secret_list *defaults, struct secret_list *out, struct err *err)
{
	const struct secret *below = defaults ? secret_list_find(defaults, name) : NULL;
	const struct secret *own = secret_list_find(&settings->secrets, name);
	struct secret *secret;
	int at_vendor;

	if (!below && !own) {
		err_set(err, "the secret '%s' is not defined", name);
		return err_hint(err, "Define it under 'secrets:' in %s/" PLACES_SETTINGS_FILE ".",
				places->config);
	}
	secret = secret_list_add(out, below ?: own);
	if (below && own)
		secret_overlay(secret, own);
	if (secret_complete(secret, err) < 0)
		return -1;
	at_vendor = add_vendor_limits(secret, err);
	if (at_vendor < 0)
		return -1;
	secret->presumes_upstream =
		!own || !own->upstream || (at_vendor && takes_usual_key(secret));
	return lift_limits(secret, err);
}

int secret_look_up(const struct places *places, const char *repo, const struct strv *names,
		   const struct secret_list *defaults, struct secret_list *out, struct err *err)
{
	AUTO(settings_free) struct settings settings = { 0 };

	if (names->len > 0 && settings_load_values(&settings, places, repo, err) < 0)
		return -1;
	for (size_t i = 0; i < names->len; i++)
		if (secret_resolve(&settings, places, names->items[i], defaults, out, err) < 0)
			return -1;
	return 0;
}

/* The key does not follow url-env to the gateway: a resume from another shell would send the key
 * elsewhere. */
int secret_check_gateway(const struct secret *secret, const struct places *places, const char *url,
			 struct err *err)
{
	if (!secret->presumes_upstream || !url || !*url || secret_is_on_host(secret, url))
		return 0;
	/* The URL is not quoted: it may hold a password. */
	err_format(err, 0,
		   "%s names another host than %s, where the secret '%s' would send its key",
		   secret->url_env, secret->upstream, secret->name);
	err_add_line(err,
		     "To use that gateway, put its https URL in %s/" PLACES_SETTINGS_FILE
		     ", as 'secrets: {%s: {upstream: URL}}'.",
		     places->config, secret->name);
	return err_hint(err, "If the key is not the gateway's, unset %s.", secret->url_env);
}

/* Reads until the process ends, not the pipe: a daemon such as gpg-agent may keep the pipe open. */
static int collect(pid_t pid, int *output, struct buf *out, struct err *err)
{
	int64_t deadline = clock_deadline(COMMAND_TIMEOUT_MS);

	while (out->len <= COMMAND_OUTPUT_MAX) {
		int event = spawn_poll(pid, *output, deadline);

		if (event < 0)
			return err_sys(err, "cannot wait for it");
		if (event == 0)
			return err_set(err, "it took more than %d s", COMMAND_TIMEOUT_MS / 1000);
		if (event == SPAWN_ENDED)
			return 0;
		if (fd_read_some(*output, out, COMMAND_OUTPUT_MAX + 1 - out->len) <= 0)
			close_fd(output);
	}
	return err_set(err, "it printed more than %d bytes", COMMAND_OUTPUT_MAX);
}

static int run_command(const struct strv *argv, struct buf *out, struct err *err)
{
	struct termios modes;
	bool on_terminal = tcgetattr(STDIN_FILENO, &modes) == 0;
	struct spawn spawn = {
		.argv = strv_array(argv),
		/* Programs load settings and code from where they start. */
		.dir = "/",
		.env = ARGV("PWD=/", "OLDPWD"),
		/* Input that is not a terminal is meant for the guest. */
		.fds = { on_terminal ? STDIN_FILENO : SPAWN_NULL },
		.fd_count = 2,
	};
	AUTO_FD int output = -1;
	struct err ignored;
	int ends[2];
	int status;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot create a pipe");
	output = ends[0];
	spawn.fds[STDOUT_FILENO] = ends[1];
	pid = spawn_start(&spawn, err);
	close(ends[1]);
	if (pid < 0)
		return -1;
	if (collect(pid, &output, out, err) < 0) {
		kill(pid, SIGKILL);
		spawn_wait(pid, &ignored);
		/* A prompt for a passphrase turns the echo off. */
		if (on_terminal)
			tcsetattr(STDIN_FILENO, TCSANOW, &modes);
		return err_wrap(err, "stopped %s", argv->items[0]);
	}
	status = spawn_wait(pid, err);
	return status <= 0 ? status
			   : err_set(err, "%s exited with status %d", argv->items[0], status);
}

/* Appends text less the white space around it. source names it in errors. */
static int take_key(const char *text, size_t len, const char *source, struct buf *key,
		    struct err *err)
{
	while (len > 0 && isspace((unsigned char)text[len - 1]))
		len--;
	for (; len > 0 && isspace((unsigned char)*text); len--)
		text++;
	if (len == 0)
		return err_set(err, "%s is empty", source);
	if (len > KEY_LEN_MAX)
		return err_set(err, "%s has more than %d bytes", source, KEY_LEN_MAX);
	for (size_t i = 0; i < len; i++)
		if (!isprint((unsigned char)text[i]))
			return err_set(err, "%s has a character that cannot stand in a header",
				       source);
	buf_append(key, text, len);
	return 0;
}

static int key_from_env(const char *name, struct buf *key, struct err *err)
{
	const char *text = getenv(name);

	if (!text)
		err_format(err, 0, "%s is not set", name);
	else if (take_key(text, strlen(text), name, key, err) == 0)
		return 0;
	return err_hint(err, "Export the key as %s, and try again.", name);
}

static int key_from_command(const struct strv *argv, struct buf *key, struct err *err)
{
	AUTO_FREE char *source = xasprintf("the first line from %s", argv->items[0]);
	AUTO(buf_wipe) struct buf out = { 0 };
	/* All at once, so that growing leaves no copy behind. */
	const char *text = buf_reserve(&out, COMMAND_OUTPUT_MAX + 1);
	const char *end;

	if (run_command(argv, &out, err) < 0)
		return -1;
	end = memchr(text, '\n', out.len);
	return take_key(text, end ? (size_t)(end - text) : out.len, source, key, err);
}

int secret_read_key(const struct secret *secret, struct buf *key, struct err *err)
{
	if ((secret->from_env ? key_from_env(secret->from_env, key, err)
			      : key_from_command(&secret->from_command, key, err)) < 0)
		return err_wrap(err, "no key for the secret '%s'", secret->name);
	return 0;
}
