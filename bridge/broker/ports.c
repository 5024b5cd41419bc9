#include "bridge/broker/ports.h"

#include <curl/curl.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/sandbox/landlock.h"

#define DNS_PORT 53
#define HTTPS_PORT 443
#define PROXY_PORT 1080 /* libcurl's default for a proxy, unless it is an https one */

DEFINE_AUTO(CURLU, curl_url_cleanup)
DEFINE_AUTO(char, curl_free)

/* A URL that is malformed gets the default too. Its transfers will say what is wrong with it. */
static uint16_t port_of(const char *text, uint16_t default_port)
{
	AUTO(curl_url_cleanup_ptr) CURLU *url = curl_url();
	AUTO(curl_free_ptr) char *port = NULL;

	if (!url ||
	    curl_url_set(url, CURLUPART_URL, text, CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME) ||
	    curl_url_get(url, CURLUPART_PORT, &port, 0))
		return default_port;
	return (uint16_t)strtoul(port, NULL, 10);
}

int ports_limit(const struct setup *setup, struct err *err)
{
	AUTO_FREE uint16_t *ports = xcalloc(2 * setup->count + 1, sizeof(*ports));
	size_t count = 0;

	ports[count++] = DNS_PORT;
	for (size_t i = 0; i < setup->count; i++) {
		const struct upstream *upstream = &setup->upstreams[i];
		bool tls_proxy = strncasecmp(upstream->proxy, "https:", strlen("https:")) == 0;

		ports[count++] = port_of(upstream->url, HTTPS_PORT);
		if (*upstream->proxy)
			ports[count++] =
				port_of(upstream->proxy, tls_proxy ? HTTPS_PORT : PROXY_PORT);
	}
	return landlock_limit_ports(ports, count, err);
}
