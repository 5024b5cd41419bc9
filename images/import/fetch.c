#include "images/import/fetch.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/text/say.h"
#include "images/import/limits.h"
#include "images/store/registry_ref.h"

/* A manifest's digest is the hash of its bytes. */
static char *pin(const char *skopeo, const char *ref, struct err *err)
{
	AUTO(capture_free)
	struct capture manifest = { .out_max = IMPORT_TEXT_MAX,
				    .timeout_ms = IMPORT_ANSWER_TIMEOUT_MS };
	const struct spawn spawn = { .argv = ARGV(skopeo, "inspect", "--raw", ref), .dir = "/" };
	const char *given = strstr(basename(ref), "@sha256:");
	char sha256[DIGEST_HEX_LEN + 1];

	if (given)
		return registry_ref_pin(ref, str_after(given, "@sha256:"));
	if (spawn_check(&spawn, &manifest, err) < 0)
		return NULL;
	digest_hex(manifest.out.data, manifest.out.len, sha256, DIGEST_HEX_LEN);
	return registry_ref_pin(ref, sha256);
}

char *fetch_archive(const char *ref, const char *dir, const char *path, struct err *err)
{
	AUTO_FREE char *skopeo = program_find("skopeo", "skopeo", err);
	AUTO_FREE char *pinned = skopeo ? pin(skopeo, ref, err) : NULL;
	/* Relative, since skopeo would take a colon in the folder's path for the start of a tag. */
	AUTO_FREE char *target = xasprintf("oci-archive:%s", basename(path));
	AUTO(capture_free) struct capture io = { .timeout_ms = IMPORT_TIMEOUT_MS };
	const struct spawn spawn = {
		.argv = ARGV(skopeo, "--override-os=linux", "--override-arch=amd64", "--tmpdir",
			     dir, "copy", "--quiet", "--remove-signatures", "--retry-times=3",
			     pinned, target),
		.dir = dir,
	};

	if (!pinned)
		return NULL;
	say("fetching %s", pinned);
	return spawn_check(&spawn, &io, err) < 0 ? NULL : take_ptr(&pinned);
}
