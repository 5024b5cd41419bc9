#include "vmrun/task/settings/vendor_limits.h"

#include "bridge/request_filter/route.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/program.h"
#include "vmrun/task/settings/secret_definition.h"

#define VENDORS_FILE "vendors.yaml"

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

int vendor_limits_add(struct secret *secret, struct err *err)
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
