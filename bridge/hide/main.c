/* vmrun-ignores: opens git's files for the shares worker, as protocol.h describes. */
#include <fcntl.h>

#include "bridge/hide/confine.h"
#include "bridge/hide/pack_cache.h"
#include "bridge/hide/protocol.h"
#include "common/text/say.h"

int main(int argc, char **argv)
{
	struct err err;
	int result;

	/* Close-on-exec, so that git does not inherit the socket. */
	if (argc != 2 || fcntl(IGNORES_LINK_FD, F_SETFD, FD_CLOEXEC) < 0) {
		err_set(&err, "usage: " IGNORES_PROGRAM " ORIGINS, with a socket as descriptor %d",
			IGNORES_LINK_FD);
		err_hint(&err, "vmrun starts this program by itself: see 'vmrun run --help'");
		return say_failure(&err, 1);
	}
	pack_cache_start(".");
	if (confine_ignores(".", IGNORES_PROTECTIONS, &err) < 0)
		return say_failure(&err, 1);
	do
		result = ignores_answer(IGNORES_LINK_FD, argv[1], &err);
	while (result > 0);
	return result < 0 ? say_failure(&err, 1) : 0;
}
