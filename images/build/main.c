/*
 * vmrun-image DATA_DIR: builds the default image, unless it exists. Progress goes to standard
 * error. The reason for a failure goes to standard output, for image_ensure_default() to pass on.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "common/os/file.h"
#include "common/text/say.h"
#include "images/build/build.h"

int main(int argc, char **argv)
{
	static char name[] = "vmrun";
	struct err err;

	/* To the user, these are vmrun's own words. */
	program_invocation_short_name = name;
	if (argc != 2) {
		say("usage: vmrun-image DATA_DIR");
		return 2;
	}
	/* A build is worth finishing even if nobody reads its progress. */
	signal(SIGPIPE, SIG_IGN);
	if (fd_ensure_standard_streams(&err) < 0 || build_default_image(argv[1], &err) < 0) {
		fputs(err.text, stdout);
		return 1;
	}
	return 0;
}
