#include "vmrun/task/launch/network_access.h"

#include <string.h>

#include "bridge/broker/protocol.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/task/launch/run_request.h"
#include "vmrun/task/network/host.h"

#define BROKER_TIMEOUT_MS 60000

static void wipe_msg(struct msg *msg)
{
	buf_wipe(&msg->body);
}

/* Refuses --env KEY, and --env KEY="$KEY" too: either would give the guest the key. */
static int check_key_stays(const struct secret *secret, const struct strv *env, struct err *err)
{
	for (size_t i = 0; secret->from_env && i < env->len; i++) {
		const char *rest = str_after(env->items[i], secret->from_env);

		if (!rest || (*rest && *rest != '='))
			continue;
		err_set(err, "%s holds the key of the secret '%s', which stays on the host",
			secret->from_env, secret->name);
		return err_hint(err, "Take it out of --env and 'env:'. For a placeholder in the "
				     "guest, give the secret a 'key-env'.");
	}
	return 0;
}

/* Checks url-env both as the user's shell has it and as --env gives it to the task. */
static int check_gateway(const struct secret *secret, const struct places *places,
			 const struct strv *env, struct err *err)
{
	if (!secret->url_env)
		return 0;
	for (size_t i = 0; i < env->len; i++) {
		const char *rest = str_after(env->items[i], secret->url_env);

		if (rest && secret_check_gateway(secret, places, str_after(rest, "="), err) < 0)
			return -1;
	}
	return secret_check_gateway(secret, places, getenv(secret->url_env), err);
}

/* Adds a hint to an error about a key, if the secret is the agent's own. Returns -1. */
static int offer_sign_in(const struct task *task, const struct preset *preset, const char *secret,
			 struct err *err)
{
	/* A task keeps the secrets that it started with. */
	if (task->launched || !settings_has(&preset->settings, SETTING_SECRET, secret))
		return -1;
	return err_hint(err, "Or add --no-key, and sign in inside the VM.");
}

int network_access_prepare(const struct places *places, const struct task *task,
			   const struct preset *preset, struct secret_list *secrets,
			   struct err *err)
{
	if (task->secrets.len == 0)
		return 0;
	if (task->secrets.len > GUEST_SECRETS_MAX)
		return err_set(err, "a task can have at most %d secrets", GUEST_SECRETS_MAX);
	if (secret_look_up(places, task->repo, &task->secrets, &preset->settings.secrets, secrets,
			   err) < 0)
		return -1;
	for (size_t i = 0; i < secrets->len; i++)
		if (check_gateway(&secrets->items[i], places, &task->env, err) < 0)
			return -1;
	for (size_t i = 0; i < secrets->len; i++)
		if (check_key_stays(&secrets->items[i], &task->env, err) < 0 ||
		    secret_read_key(&secrets->items[i], &secrets->items[i].key, err) < 0)
			return offer_sign_in(task, preset, secrets->items[i].name, err);
	return 0;
}

static int set_up_broker(struct secret_list *secrets, const struct msg *certificates,
			 struct control *control, struct err *err)
{
	AUTO(wipe_msg) struct msg setup = { .type = BROKER_SETUP };
	AUTO_FD int link = control_open(control, CONTROL_BROKER, err);

	if (link < 0)
		return -1;
	buf_append(&setup.body, certificates->body.data, certificates->body.len);
	host_add_proxies(&setup);
	for (size_t i = 0; i < secrets->len; i++) {
		struct secret *secret = &secrets->items[i];

		msg_add(&setup, "name", secret->name);
		msg_add(&setup, "upstream", secret->upstream);
		msg_add(&setup, "header", secret->header);
		msg_add(&setup, "prefix", secret->prefix ?: "");
		request_filter_write(&secret->filter, i, &setup);
		msg_add(&setup, "key", buf_str(&secret->key));
		buf_wipe(&secret->key);
	}
	if (channel_call(link, &setup, NULL, BROKER_TIMEOUT_MS, err) == 0)
		return 0;
	return control_explain(control, err);
}

static void describe_secrets(const struct secret_list *secrets, struct msg *guest)
{
	msg_add_u64(guest, "secrets", secrets->len);
	for (size_t i = 0; i < secrets->len; i++) {
		AUTO_FREE char *url = xasprintf("http://127.0.0.1:%zu", GUEST_SECRET_PORT + i);

		run_request_add_variable(guest, secrets->items[i].key_env, GUEST_KEY_PLACEHOLDER);
		run_request_add_variable(guest, secrets->items[i].url_env, url);
	}
}

bool network_access_is_granted(const struct task *task)
{
	for (size_t i = 0; i < task->rules.len; i++)
		if (task->rules.items[i].allows)
			return true;
	return task->secrets.len > 0;
}

int network_access_add_group(const struct net_rule *rule, struct msg *request, struct msg *guest,
			     struct msg *mirrors, struct err *err)
{
	AUTO(wipe_msg) struct msg unsent = { 0 };

	if (!rule->group)
		return 0;
	if (rule->allows)
		return host_add_group(rule->group, request, guest, mirrors, err);
	if (host_add_group(rule->group, request, &unsent, &unsent, err) < 0)
		say("warning: denying %s stops no host: %s", rule->group, err->text);
	return 0;
}

int network_access_hand_over(struct secret_list *secrets, const struct task *task,
			     struct control *control, struct msg *guest, struct err *err)
{
	AUTO(wipe_msg) struct msg request = { .type = CONTROL_NETWORK };
	AUTO(wipe_msg) struct msg mirrors = { 0 };
	AUTO(msg_free) struct msg certificates = { 0 };

	if (network_access_is_granted(task) && host_add_certificates(&certificates, err) < 0)
		return -1;
	if (secrets->len > 0 && set_up_broker(secrets, &certificates, control, err) < 0)
		return -1;
	buf_append(&guest->body, certificates.body.data, certificates.body.len);
	describe_secrets(secrets, guest);
	if (task->address_range)
		msg_add(guest, "range", task->address_range);
	host_add_proxies(&request);
	for (size_t i = 0; i < task->rules.len; i++)
		if (network_access_add_group(&task->rules.items[i], &request, guest, &mirrors,
					     err) < 0)
			return -1;
	if (host_lend_mirrors(control, &mirrors, guest, err) < 0)
		return -1;
	return control_call(control, &request, NULL, err);
}
