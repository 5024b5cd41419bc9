#include "vmrun/task/settings/effects.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/state/store/port_map.h"

char *effect_of_agent(const struct setting *value)
{
	if (str_eq(value->text, SETTING_NO_AGENT))
		return xstrdup("Run no agent");
	return xasprintf("Run the agent '%s', with the keys and hosts of its preset", value->text);
}

char *effect_of_accel(const struct setting *value)
{
	return xasprintf("Run with accel: %s%s", value->text,
			 str_eq(value->text, "tcg") ? " (emulation, a weaker boundary than KVM)"
						    : "");
}

char *effect_of_share(const struct setting *value)
{
	const char *dir = strchrnul(value->text, '/');
	AUTO_FREE char *real = realpath(dir, NULL);

	return xasprintf("Read all of %s%s", real ?: dir, real ? "" : " (not there now)");
}

char *effect_of_share_home(const struct setting *value)
{
	return xstrdup(value->number ? "Share your whole home folder without asking"
				     : "Ask before sharing your whole home folder");
}

char *effect_of_env(const struct setting *value)
{
	if (strchr(value->text, '='))
		return xasprintf("Have the variable %s", value->text);
	return xasprintf("Read your own value of the variable %s", value->text);
}

char *effect_of_allow(const struct setting *value)
{
	const char *rule = value->text;

	if (*rule == '@')
		return xasprintf(
			"Connect to the hosts that your %s uses (%s)%s", rule + 1, rule,
			str_eq(rule, "@github") ? "" : ", and download with your mirrors' logins");
	if (str_after(rule, "*."))
		return xasprintf("Connect to any host that matches %s", rule);
	return xasprintf("Connect to %s", rule);
}

char *effect_of_host_port(const struct setting *value)
{
	struct port_map map = { 0 };
	struct err ignored;

	port_map_parse(value->text, &map, &ignored);
	return xasprintf(
		"Connect to whatever listens on this machine's localhost:%u, as if it were "
		"you (in the VM, port %u)",
		map.host, map.guest);
}
