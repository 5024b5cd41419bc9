/*
 * The store on disk, for the code that reads it and the code that fills it. In DATA/images:
 *
 *   default-HASH-BUILD/   a base: HASH is of its recipe, and BUILD is random
 *   layer-HASH-BUILD/     a layer: HASH is of its parent's id, its step and its variables
 *   project-FOR-HASH-BUILD/  a project's layer: see layout_project_prefix()
 *   imported-BUILD/       a root that came from elsewhere
 *   .names/NAME           a symlink to an image
 *   .stage-KEY/           an image on its way in or out: see stage.h
 *   .building/            the next base, or what an interrupted build left
 *   .lock                 held while building a base
 */
#pragma once

#include "common/base/buf.h"
#include "images/store/base.h"
#include "images/store/manifest.h"

#define LAYOUT_IMAGES "images"
#define LAYOUT_NAMES ".names"
#define LAYOUT_STAGE ".stage-"
#define LAYOUT_BUILDING ".building"
#define LAYOUT_LOCK ".lock"

/* In an image's folder. */
#define LAYOUT_KERNEL "kernel"
#define LAYOUT_INITRAMFS "initramfs"
#define LAYOUT_ROOT "root"
#define LAYOUT_LAYER "layer.qcow2"
#define LAYOUT_NIX_CLOSURE "closure"
#define LAYOUT_MANIFEST "image.json"

/* The path of an entry in DATA/images. The caller frees it. */
char *layout_path(const char *data_dir, const char *entry);

/*
 * What ends the name of each entry that this process fills: "@NODE" in a Slurm job, and otherwise
 * nothing. A cluster's nodes share the store, but not their locks. The caller frees it.
 */
char *layout_own_suffix(void);

bool layout_is_id(const char *text);

/* Whether text is spelt as the id of a recipe's or a container's layer. */
bool layout_is_layer_id(const char *text);

/* Appends the ids of all images, sorted. */
int layout_list(const char *data_dir, struct strv *ids, struct err *err);
/* The same for a folder of the store. */
int layout_list_in(const char *data_dir, const char *folder, struct strv *ids, struct err *err);

/* How the id of every image built from recipe starts. The caller frees it. */
char *layout_id_prefix(const struct base_recipe *recipe);

/*
 * How the id of a project's layer starts: with a hash of the project and of the image that its
 * tasks ask for, and then a hash of key. The caller frees it.
 */
char *layout_project_prefix(const char *project_dir, const char *image_id, const struct buf *key);

/* Whether both are layers of one project, for one image. */
bool layout_are_siblings(const char *id, const char *other_id);

/*
 * Turns the folder dir, which holds the files that manifest calls for, into an image: recorded,
 * read-only and on disk. Returns its new id, which starts with prefix and which the caller frees.
 */
char *layout_publish(const char *data_dir, const char *dir, const char *prefix,
		     const struct manifest *manifest, struct err *err);

int layout_publish_base(const char *data_dir, const char *dir, const struct base_recipe *recipe,
			struct err *err);
