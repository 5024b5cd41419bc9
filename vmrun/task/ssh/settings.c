#include "vmrun/task/ssh/settings.h"

#include <fnmatch.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/guest.h"

#define OWN_VARIABLE "VMRUN_SSH"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+=,:@"
#define FAULTS_SHOWN_MAX 12

static const struct {
	const char *keyword;
	const char *value;   /* NULL to set nothing */
	const char *printed; /* how `ssh -G` must show it, if it shows it; NULL to check nothing */
	const char *harm;
} rules[] = {
	{ "User", GUEST_USER, GUEST_USER, "a task has only the user " GUEST_USER },
	{ "ForwardAgent", "no", "no", "the guest could use your keys" },
	{ "ForwardX11", "no", "no", "the guest could watch and use your display" },
	{ "RemoteForward", NULL, "", "the guest could connect through your machine" },
	{ "Tunnel", "no", "false", "the guest would join your network" },
	/* With no method, ssh offers no key, asks for no password and delegates no ticket. */
	{ "PreferredAuthentications", "none", "none", "the guest could ask for your logins" },
	{ "GSSAPIKeyExchange", NULL, "no", "the guest could ask for your Kerberos ticket" },
	{ "IdentityAgent", "none", NULL, NULL },
	{ "ControlMaster", "no", NULL, NULL },
	{ "ControlPath", "none", NULL, NULL },
	/* vmrun knows whom it reaches, so a host key has nothing to prove. */
	{ "StrictHostKeyChecking", "no", NULL, NULL },
	{ "UserKnownHostsFile", "/dev/null", NULL, NULL },
	{ "UpdateHostKeys", "no", "false", "the guest could write to your known_hosts" },
	{ "LogLevel", "ERROR", NULL, NULL },
	/* The first undoes earlier patterns. The second keeps a later SetEnv from counting. */
	{ "SendEnv", "-*", NULL, NULL },
	{ "SetEnv", OWN_VARIABLE "=1", NULL, NULL },
};

/*
 * Systems' own ssh_config files send the locale and the kind of terminal to every host, and no
 * setting of a user's can undo that.
 */
static const char *const harmless_variables[] = {
	OWN_VARIABLE,  "COLORTERM",    "LANG",           "LANGUAGE",
	"LC_ADDRESS",  "LC_ALL",       "LC_COLLATE",     "LC_CTYPE",
	"LC_MESSAGES", "LC_MONETARY",  "LC_MEASUREMENT", "LC_IDENTIFICATION",
	"LC_NAME",     "LC_NUMERIC",   "LC_PAPER",       "LC_TELEPHONE",
	"LC_TIME",     "LC_TERMINAL",  "NO_COLOR",       "LC_TERMINAL_VERSION",
	"TERM",        "TERM_PROGRAM", "XMODIFIERS",     "TERM_PROGRAM_VERSION",
};

/* ssh expands % in a command, and then has the user's shell run it. */
static int add_word(struct buf *command, const char *word, struct err *err)
{
	const char *quote = word[strspn(word, PLAIN_CHARACTERS)] ? "'" : "";

	if (strpbrk(word, "'\"\\\n\r"))
		return err_set(err,
			       "ssh's settings cannot hold the quote, backslash or line end in %s",
			       word);
	buf_printf(command, "%s%s", command->len > 0 ? " " : "", quote);
	for (const char *c = word; *c; c++)
		buf_printf(command, "%s%c", *c == '%' ? "%" : "", *c);
	buf_puts(command, quote);
	return 0;
}

int ssh_settings_write(const char *task, const struct strv *vmrun, struct buf *out, struct err *err)
{
	AUTO_FREE char *host = xasprintf("%s" SSH_HOST_SUFFIX, task ?: "*");
	AUTO(buf_free) struct buf command = { 0 };

	for (size_t i = 0; i < vmrun->len; i++)
		if (add_word(&command, vmrun->items[i], err) < 0)
			return -1;
	buf_printf(out, "Host %s\n    ProxyCommand %s ssh-config --connect '%%n'\n", host,
		   command.data);
	for (size_t i = 0; i < ARRAY_LEN(rules); i++)
		if (rules[i].value)
			buf_printf(out, "    %s %s\n", rules[i].keyword, rules[i].value);
	buf_printf(out,
		   "# Checks an ssh that shares a connection, and clears a RemoteForward for all "
		   "hosts.\n"
		   "Match originalhost %s exec \"exec %s ssh-config --match\"\n"
		   "    ClearAllForwardings yes\n"
		   "Match all\n",
		   host, command.data);
	return 0;
}

static const char *value_of(const char *line, const char *keyword)
{
	size_t len = strlen(keyword);

	return strncasecmp(line, keyword, len) == 0 && line[len] == ' ' ? line + len + 1 : NULL;
}

/* variable is NAME=VALUE. It is sent if its name matches pattern. */
static void check_variable(const char *keyword, const char *pattern, const char *variable,
			   struct strv *faults)
{
	AUTO_FREE char *name = xstrndup(variable, strcspn(variable, "="));

	for (size_t i = 0; i < ARRAY_LEN(harmless_variables); i++)
		if (str_eq(name, harmless_variables[i]))
			return;
	if (fnmatch(pattern, name, FNM_NOESCAPE) == 0)
		strv_push_owned(faults, xasprintf("%s: the guest would get the variable %s",
						  keyword, name));
}

static void check_line(const char *line, const char *const *env, struct strv *faults)
{
	const char *sent = value_of(line, "SendEnv");
	const char *set = value_of(line, "SetEnv");

	for (size_t i = 0; i < ARRAY_LEN(rules); i++) {
		const char *value = value_of(line, rules[i].keyword);

		if (value && rules[i].printed && !str_eq(value, rules[i].printed))
			strv_push_owned(faults, xasprintf("%s %s: %s", rules[i].keyword, value,
							  rules[i].harm));
	}
	for (; sent && *env; env++)
		check_variable("SendEnv", sent, *env, faults);
	if (set)
		check_variable("SetEnv", "*", set, faults);
}

int ssh_settings_check(const struct ssh_client *client, struct err *err)
{
	const char *const *env = (const char *const *)environ;
	AUTO(strv_free) struct strv faults = { 0 };

	for (size_t i = 0; i < client->settings.len; i++)
		check_line(client->settings.items[i], env, &faults);
	/* Unless it is set, ssh does not show it, and tries every method. */
	if (!ssh_client_setting(client, "preferredauthentications"))
		check_line("PreferredAuthentications unset", env, &faults);
	if (faults.len == 0)
		return 0;
	err_set(err, "refusing to connect, because of these settings of ssh's:");
	for (size_t i = 0; i < MIN(faults.len, (size_t)FAULTS_SHOWN_MAX); i++)
		err_add_line(err, "  %s", faults.items[i]);
	err_add_line(err, "Take them off ssh's command line. In ~/.ssh/config, put what 'vmrun "
			  "ssh-config' prints first,");
	return err_hint(err,
			"or leave tasks out of the block that has them: Host * !*" SSH_HOST_SUFFIX);
}
