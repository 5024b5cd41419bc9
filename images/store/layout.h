/*
 * The store on disk, for the code that reads it and the code that fills it.
 *
 *   DATA/images/NAME-HASH-BUILD/   an image: HASH is of its recipe, and BUILD is random
 *   DATA/images/.building/         the next image, or what an interrupted build left
 *   DATA/images/.lock              held while building
 */
#pragma once

#include "images/store/recipe.h"

#define LAYOUT_IMAGES "images"
#define LAYOUT_BUILDING ".building"
#define LAYOUT_LOCK ".lock"

/* In an image's folder. */
#define LAYOUT_KERNEL "kernel"
#define LAYOUT_INITRAMFS "initramfs"
#define LAYOUT_ROOT "root"
#define LAYOUT_MANIFEST "image.json"

/* How the id of every image built from recipe starts. The caller frees it. */
char *layout_id_prefix(const struct recipe *recipe);

/*
 * Turns the folder dir, which holds a kernel, an initramfs and a root, into an image beside it:
 * recorded, read-only and on disk, under a new id.
 */
int layout_publish(const char *dir, const struct recipe *recipe, struct err *err);
