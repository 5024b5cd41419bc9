#include "tests/unit/images/guest/account.h"

#include <unistd.h>

struct user account_current(const char *home)
{
	static char shell[] = "/bin/sh";

	return (struct user){
		.name = "tester",
		.home = home,
		.uid = geteuid(),
		.gid = getegid(),
		.shell = shell,
	};
}
