/* What an import takes at most. docs/reference.md lists these. */
#pragma once

#include "common/text/units.h"

#define IMPORT_BYTES_MAX (64 * GIB) /* of files, over all layers; and of a container archive */
#define IMPORT_ENTRIES_MAX 4000000  /* over all layers */
#define IMPORT_DEPTH_MAX 256        /* of folders */
#define IMPORT_SYMLINKS_MAX 40      /* on the way to one file */
#define IMPORT_LAYERS_MAX 256
#define IMPORT_BLOBS_MAX 4096 /* the members of a container archive */
#define IMPORT_MANIFESTS_MAX 256
#define IMPORT_TEXT_MAX (2 * MIB) /* a manifest, a configuration, /etc/passwd or /etc/group */
#define IMPORT_ENV_MAX (32 * KIB)
#define IMPORT_MOUNTS_MAX 32
#define IMPORT_ANSWER_TIMEOUT_MS (2 * 60 * 1000) /* for a registry to say what a tag is */
#define IMPORT_TIMEOUT_MS (2 * 60 * 60 * 1000)
