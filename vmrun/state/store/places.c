#include "vmrun/state/store/places.h"

#include <stdlib.h>

#include "common/base/alloc.h"

#define STATE_UNDER_HOME ".local/state"

static int find(const char *variable, const char *under_home, char **out, struct err *err)
{
	const char *base = getenv(variable);
	const char *home = getenv("HOME");

	/* The XDG specification says to ignore a relative path. */
	if (base && base[0] == '/') {
		*out = xasprintf("%s/vmrun", base);
	} else if (home && home[0] == '/') {
		*out = xasprintf("%s/%s/vmrun", home, under_home);
	} else {
		err_set(err, "cannot tell where to keep vmrun's files");
		return err_hint(err, "Set HOME or %s to an absolute path.", variable);
	}
	return 0;
}

int places_find(struct places *out, struct err *err)
{
	if (find("XDG_CONFIG_HOME", ".config", &out->config, err) < 0 ||
	    find("XDG_STATE_HOME", STATE_UNDER_HOME, &out->state, err) < 0)
		return -1;
	return find("XDG_DATA_HOME", ".local/share", &out->data, err);
}

char *places_default_state(void)
{
	const char *home = getenv("HOME");

	return home && home[0] == '/' ? xasprintf("%s/" STATE_UNDER_HOME "/vmrun", home) : NULL;
}

char *places_standby(const struct places *places)
{
	return xasprintf("%s/standby", places->state);
}

void places_copy(struct places *to, const struct places *from)
{
	str_replace(&to->config, from->config);
	str_replace(&to->state, from->state);
	str_replace(&to->data, from->data);
	str_replace(&to->client_state, from->client_state);
}

void places_free(struct places *places)
{
	free(places->client_state);
	free(places->config);
	free(places->state);
	free(places->data);
	*places = (struct places){ 0 };
}
