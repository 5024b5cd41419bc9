#include "vmrun/task/launch/away/portable.h"

#include "bridge/egress/host_proxy.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/task/settings/secret_definition.h"

/* Loopback, its aliases, and link-local addresses, where a cloud's metadata is. */
#define MACHINES_OWN "localhost,127.0.0.0/8,0.0.0.0/8,169.254.0.0/16,::1,::,fe80::/10"

static bool means_this_machine(const struct endpoint *at)
{
	return host_proxy_is_bypassed(MACHINES_OWN, at);
}

int portable_check_rules(const struct net_rules *rules, const char *machine, struct err *err)
{
	for (const struct net_rule *rule = rules->items; rule < rules->items + rules->len; rule++) {
		if (!rule->allows || rule->group || !means_this_machine(&rule->at))
			continue;
		err_set(err, "a task on %s cannot be allowed %s, which there is not this machine's",
			machine, net_rule_text(rule).text);
		return err_hint(
			err, "Allow an address that %s can reach, or run the task with --on local.",
			machine);
	}
	return 0;
}

static int check_rule_texts(const struct strv *texts, const char *machine, struct err *err)
{
	AUTO(net_rules_free) struct net_rules rules = { 0 };

	for (size_t i = 0; i < texts->len; i++) {
		AUTO_FREE char *rule = rule_normalise(texts->items[i], err);

		if (!rule || net_rules_add(&rules, rule, true, err) < 0)
			return -1;
	}
	return portable_check_rules(&rules, machine, err);
}

int portable_check_task(const struct task *task, const struct secret_list *secrets, struct err *err)
{
	if (task->host_ports.len > 0) {
		err_set(err,
			"a task on %s can have no host port, since it outlives the connection to "
			"this machine",
			task->machine);
		return err_hint(
			err,
			"Leave out --host-port and 'host-port:', or run the task with --on local.");
	}
	for (const struct secret *secret = secrets->items; secret < secrets->items + secrets->len;
	     secret++) {
		struct url upstream = secret_upstream(secret);

		if (!means_this_machine(&upstream.at))
			continue;
		err_set(err,
			"the upstream of the secret '%s' is on this machine, out of reach of %s",
			secret->name, task->machine);
		return err_hint(err, "Give it an upstream that both can reach, or run the task "
				     "with --on local.");
	}
	return portable_check_rules(&task->rules, task->machine, err);
}

static int check_recipe(const struct recipe *recipe, const char *machine, struct err *err)
{
	return check_rule_texts(&recipe->allow, machine, err) < 0
		       ? err_wrap(err, "the recipe %s", recipe->name)
		       : 0;
}

int portable_check_builds(const struct config *config, struct err *err)
{
	const struct settings *settings = &config->settings;
	const struct setting *root = settings_last(settings, SETTING_NIX_ROOT);
	const char *machine = config->task.machine;

	if (root && config->nix_roots.len > 0) {
		err_set(err, "%s: your Nix store cannot be lent to a task on %s", root->origin,
			machine);
		return err_hint(err, "Remove the setting and add --allow @nix, or run the task "
				     "with --on local.");
	}
	if (config->nix_roots.len > 0)
		say("warning: your Nix store stays here, so %s must fetch all that the environment "
		    "needs",
		    machine);
	for (size_t i = 0; i < settings->chain.len; i++)
		if (check_recipe(&settings->chain.recipes[i], machine, err) < 0)
			return -1;
	if (check_recipe(&config->preset.recipe, machine, err) < 0)
		return -1;
	return check_rule_texts(&settings->setup.allow, machine, err) < 0 ? err_wrap(err, "setup")
									  : 0;
}
