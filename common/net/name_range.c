#include "common/net/name_range.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/units.h"

#define IPV4_BITS 32

static bool is_routable(uint32_t address)
{
	uint32_t net = address >> IN_CLASSA_NSHIFT;

	return net != 0 && net != IN_LOOPBACKNET && address < INADDR_UNSPEC_GROUP;
}

int name_range_parse(const char *text, struct name_range *out, struct err *err)
{
	const char *slash = strchr(text, '/');
	AUTO_FREE char *start = xstrndup(text, strcspn(text, "/"));
	struct in_addr first;
	uint64_t prefix;

	if (!slash || inet_pton(AF_INET, start, &first) != 1 ||
	    !units_parse_u64(slash + 1, &prefix))
		return err_set(err, "expected an IPv4 range, such as " NAME_RANGE_DEFAULT);
	if (prefix < NAME_RANGE_PREFIX_MIN || prefix > NAME_RANGE_PREFIX_MAX)
		return err_set(err, "the range's prefix must be from /%d to /%d",
			       NAME_RANGE_PREFIX_MIN, NAME_RANGE_PREFIX_MAX);
	*out = (struct name_range){ ntohl(first.s_addr), 1U << (IPV4_BITS - prefix) };
	if (out->first % out->size != 0)
		return err_set(err, "%s is not the first address of a /%d", start, (int)prefix);
	if (!is_routable(out->first))
		return err_set(err, "the range must lie outside 0.0.0.0/8, 127.0.0.0/8 and "
				    "224.0.0.0/3");
	return 0;
}
