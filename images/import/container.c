#include "images/import/container.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "images/import/blobs.h"

#define TAR_MAGIC "ustar"
#define TAR_MAGIC_AT 257

/* The search for an image. Among the linux/amd64 images, those for the oldest CPU level count. */
struct choice {
	const struct blobs *blobs;
	size_t manifests_read;
	json_t *config;
	struct strv layer_names;
	bool ambiguous;
	struct strv other_platforms;
};

static void choice_free(struct choice *choice)
{
	json_decref(choice->config);
	strv_free(&choice->layer_names);
	strv_free(&choice->other_platforms);
}

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

/* A descriptor's platform and an image's configuration say this in the same words. */
static bool fits(struct choice *choice, const json_t *platform)
{
	AUTO_FREE char *name = xasprintf("%.20s/%.20s", text_of(platform, "os"),
					 text_of(platform, "architecture"));

	if (str_eq(name, "linux/amd64"))
		return true;
	strv_push(&choice->other_platforms, name);
	return false;
}

static int offer(struct choice *choice, const char *config_name, const struct strv *layer_names,
		 struct err *err)
{
	AUTO(json_decref_ptr) json_t *config = NULL;
	int order = -1;

	if (++choice->manifests_read > IMPORT_MANIFESTS_MAX)
		return err_set(err, "the archive has more than %d manifests", IMPORT_MANIFESTS_MAX);
	config = blobs_json(choice->blobs, config_name, err);
	if (!config)
		return -1;
	if (!fits(choice, config) || json_equal(config, choice->config))
		return 0;
	if (choice->config)
		order = strcmp(text_of(config, "variant"), text_of(choice->config, "variant"));
	if (order <= 0)
		choice->ambiguous = order == 0;
	if (order < 0) {
		json_decref(choice->config);
		choice->config = take_ptr(&config);
		strv_free(&choice->layer_names);
		strv_extend(&choice->layer_names, strv_array(layer_names));
	}
	return 0;
}

/* The digest "sha256:X" is of the member blobs/sha256/X. */
static char *blob_name(const json_t *descriptor)
{
	char *name = xasprintf("blobs/%s", text_of(descriptor, "digest"));
	char *colon = strchr(name, ':');

	if (colon)
		*colon = '/';
	return name;
}

static int offer_manifest(struct choice *choice, const json_t *manifest, struct err *err)
{
	AUTO_FREE char *config = blob_name(json_object_get(manifest, "config"));
	const json_t *layers = json_object_get(manifest, "layers");
	AUTO(strv_free) struct strv names = { 0 };

	for (size_t i = 0; i < json_array_size(layers); i++)
		strv_push_owned(&names, blob_name(json_array_get(layers, i)));
	return offer(choice, config, &names, err);
}

/* name is a manifest, or an index of manifests and further indexes. */
static int search_oci(struct choice *choice, const char *name, struct err *err)
{
	AUTO(json_decref_ptr) json_t *document = blobs_json(choice->blobs, name, err);
	const json_t *manifests = json_object_get(document, "manifests");

	if (!document)
		return -1;
	if (!manifests)
		return offer_manifest(choice, document, err);
	if (++choice->manifests_read > IMPORT_MANIFESTS_MAX)
		return err_set(err, "the archive has more than %d manifests", IMPORT_MANIFESTS_MAX);
	for (size_t i = 0; i < json_array_size(manifests); i++) {
		const json_t *descriptor = json_array_get(manifests, i);
		const json_t *platform = json_object_get(descriptor, "platform");
		AUTO_FREE char *inner = blob_name(descriptor);

		/* An index often lists platforms whose blobs the archive leaves out. */
		if (json_is_object(platform) && !fits(choice, platform))
			continue;
		if (*text_of(platform, "variant") && !blobs_find(choice->blobs, inner, err))
			continue;
		if (search_oci(choice, inner, err) < 0)
			return -1;
	}
	return 0;
}

static int search_docker(struct choice *choice, struct err *err)
{
	AUTO(json_decref_ptr) json_t *images = blobs_json(choice->blobs, "manifest.json", err);

	for (size_t i = 0; i < json_array_size(images); i++) {
		const json_t *image = json_array_get(images, i);
		const json_t *layers = json_object_get(image, "Layers");
		AUTO(strv_free) struct strv names = { 0 };

		for (size_t j = 0; j < json_array_size(layers); j++)
			strv_push(&names, json_string_value(json_array_get(layers, j)) ?: "");
		if (offer(choice, text_of(image, "Config"), &names, err) < 0)
			return -1;
	}
	return images ? 0 : -1;
}

static int choose(struct choice *choice, struct err *err)
{
	bool is_oci = blobs_find(choice->blobs, "index.json", err) != NULL;

	if ((is_oci ? search_oci(choice, "index.json", err) : search_docker(choice, err)) < 0)
		return -1;
	if (choice->ambiguous) {
		err_set(err, "the archive holds more than one image for linux/amd64");
		return err_hint(err, "Save only the one that you want: docker save IMAGE:TAG");
	}
	if (choice->config)
		return 0;
	if (choice->other_platforms.len == 0)
		return err_set(err, "the archive holds no image");
	err_set(err, "the image is for %s, and vmrun runs only x86-64 Linux",
		choice->other_platforms.items[0]);
	return err_hint(err, "Pull or build it with --platform linux/amd64.");
}

static bool is_plain_tar(struct span span)
{
	char magic[sizeof(TAR_MAGIC)] = "";

	return span.len >= TAR_MAGIC_AT + sizeof(magic) &&
	       pread(span.fd, magic, sizeof(magic) - 1, (off_t)span.offset + TAR_MAGIC_AT) > 0 &&
	       str_eq(magic, TAR_MAGIC);
}

static int find_layers(const struct choice *choice, struct layers *layers, struct err *err)
{
	const json_t *sums = json_object_get(json_object_get(choice->config, "rootfs"), "diff_ids");
	size_t count = choice->layer_names.len;

	if (count > IMPORT_LAYERS_MAX)
		return err_set(err, "the image has more than %d layers", IMPORT_LAYERS_MAX);
	if (count != json_array_size(sums))
		return err_set(err, "the manifest lists %zu layers, and the configuration %zu",
			       count, json_array_size(sums));
	*layers = (struct layers){ .len = count, .has_whiteouts = true };
	for (size_t i = 0; i < count; i++) {
		const char *sum = json_string_value(json_array_get(sums, i)) ?: "";
		const struct blob *blob =
			blobs_find(choice->blobs, choice->layer_names.items[i], err);

		if (!blob)
			return -1;
		/* These sums are of layers before compression, as docker's older format has them.
		 */
		if (str_after(sum, "sha256:") && is_plain_tar(blob->span) &&
		    !str_eq(sum, blob->digest))
			return err_set(
				err, "the archive is damaged: layer %zu does not match its digest",
				i + 1);
		layers->items[i] = blob->span;
	}
	return 0;
}

/* These variables describe the container's user and host name. A task has its own. */
static bool is_about_the_user(const char *variable)
{
	return str_after(variable, "HOME=") || str_after(variable, "USER=") ||
	       str_after(variable, "LOGNAME=") || str_after(variable, "HOSTNAME=");
}

/* git finds the guest's remote helper in /usr/bin. */
static char *complete_path(const char *variable)
{
	const char *path = str_after(variable, "PATH=");
	AUTO_FREE char *padded = xasprintf(":%s:", path ?: "/usr/bin");

	return xasprintf("%s%s", variable, strstr(padded, ":/usr/bin:") ? "" : ":/usr/bin");
}

static int read_env(const json_t *config, struct strv *env, struct err *err)
{
	const json_t *list = json_object_get(json_object_get(config, "config"), "Env");
	size_t bytes = 0;

	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *variable = json_string_value(json_array_get(list, i)) ?: "";

		if (variable[0] == '=' || !strchr(variable, '='))
			return err_set(err, "the image's ENV has '%.100s', which is not NAME=VALUE",
				       variable);
		bytes += strlen(variable) + 1;
		if (bytes > IMPORT_ENV_MAX)
			return err_set(err, "the image's ENV is larger than %s",
				       units_size(IMPORT_ENV_MAX).text);
		if (!is_about_the_user(variable))
			strv_push_owned(env, complete_path(variable));
	}
	return 0;
}

int container_read(struct span archive, int spool, struct layers *layers, struct strv *env,
		   struct err *err)
{
	AUTO(blobs_free) struct blobs blobs = { 0 };
	AUTO(choice_free) struct choice choice = { .blobs = &blobs };

	if (blobs_load(archive, spool, &blobs, err) < 0 || choose(&choice, err) < 0 ||
	    find_layers(&choice, layers, err) < 0)
		return -1;
	return read_env(choice.config, env, err);
}
