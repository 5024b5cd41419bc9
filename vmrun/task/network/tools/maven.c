/* @maven: the mirrors in settings.xml, and its active profiles' repositories, with their logins. */
#include <libgen.h>
#include <libxml/parser.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text/say.h"
#include "vmrun/task/network/group.h"

#define CENTRAL "central"

/* The user's file, and then the global one: of two entries with one id, the first counts. */
enum {
	FILES = 2
};

struct maven {
	struct group *group;
	xmlDoc *files[FILES];
	struct strv texts; /* all that text_of() has returned */
	struct strv mirror_ids;
	struct strv mirrored; /* each mirror's mirrorOf */
	bool has_central;
	struct buf mirrors;
	struct buf profiles;
};

static void maven_free(struct maven *maven)
{
	for (int i = 0; i < FILES; i++)
		xmlFreeDoc(maven->files[i]);
	strv_free(&maven->texts);
	strv_free(&maven->mirror_ids);
	strv_free(&maven->mirrored);
	buf_free(&maven->mirrors);
	buf_free(&maven->profiles);
}

static xmlNode *child(xmlNode *parent, const char *name)
{
	xmlNode *node = xmlFirstElementChild(parent);

	while (node && !str_eq((const char *)node->name, name))
		node = xmlNextElementSibling(node);
	return node;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): node is the name of a new variable */
#define FOR_EACH_IN(node, parent, list)                                                            \
	for (xmlNode *node = xmlFirstElementChild(child(parent, list)); node;                      \
	     node = xmlNextElementSibling(node))
/* NOLINTEND(bugprone-macro-parentheses) */

#define FOR_EACH_SETTING(node, maven, list)                                                        \
	for (int file_ = 0; file_ < FILES; file_++)                                                \
	FOR_EACH_IN(node, xmlDocGetRootElement((maven)->files[file_]), list)

/* An element's text, with ${env.NAME} filled in if it is set. Empty if there is no element. */
static const char *text_of(struct maven *maven, xmlNode *node)
{
	xmlChar *content = node ? xmlNodeGetContent(node) : NULL;
	const char *text = content ? tool_trim((char *)content) : "";
	struct buf out = { 0 };
	const char *start, *end;

	for (; (start = strstr(text, "${env.")) && (end = strchr(start, '}')); text = end + 1) {
		const char *name_start = start + strlen("${env.");
		AUTO_FREE char *name = xstrndup(name_start, end - name_start);
		const char *value = getenv(name);

		buf_append(&out, text, (value ? start : end + 1) - text);
		buf_puts(&out, value ?: "");
	}
	buf_puts(&out, text);
	xmlFree(content);
	strv_push_owned(&maven->texts, buf_take(&out));
	return maven->texts.items[maven->texts.len - 1];
}

static const char *field(struct maven *maven, xmlNode *parent, const char *name)
{
	return text_of(maven, child(parent, name));
}

static void add_element(struct buf *out, const char *name, const char *text)
{
	xmlChar *escaped = xmlEncodeSpecialChars(NULL, (const xmlChar *)text);

	buf_printf(out, "<%s>%s</%s>", name, escaped, name);
	xmlFree(escaped);
}

/* libxml2 gets the bytes as they are, since the file declares its own encoding. */
static int read_file(const char *path, xmlDoc **out, struct err *err)
{
	AUTO(buf_wipe) struct buf text = { 0 };
	const xmlNode *root;

	if (file_read(path, TOOL_FILE_BYTES_MAX, &text, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	*out = xmlReadMemory(buf_str(&text), (int)text.len, path, NULL,
			     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
	root = xmlDocGetRootElement(*out);
	if (!root)
		return err_set(err, "%s:%d: this is not valid XML", path,
			       xmlGetLastError() ? xmlGetLastError()->line : 1);
	if (!str_eq((const char *)root->name, "settings"))
		return err_set(err, "%s: its top element is not <settings>", path);
	return 0;
}

static char *global_path(void)
{
	struct err ignored;
	AUTO_FREE char *found = program_find("mvn", "maven", &ignored);
	AUTO_FREE char *real = found ? realpath(found, NULL) : NULL;
	const char *home = tool_variable("MAVEN_HOME") ?: tool_variable("M2_HOME");

	if (home)
		return xasprintf("%s/conf/settings.xml", home);
	return real ? xasprintf("%s/../conf/settings.xml", dirname(real))
		    : xstrdup("/etc/maven/settings.xml");
}

static int read_server(struct maven *maven, xmlNode *server, struct login *login, struct err *err)
{
	xmlNode *header = child(child(child(server, "configuration"), "httpHeaders"), "property");
	const char *password = field(maven, server, "password");

	if (strstr(password, "${") || strstr(field(maven, header, "value"), "${"))
		return err_set(err, "its login names a variable that is not set");
	if (password[0] == '{' && str_ends_with(password, "}")) {
		err_format(err, 0, "its password is encrypted, and only Maven can read that");
		return err_hint(err, "Write it as ${env.NAME}, and set that variable.");
	}
	if (*password)
		login_set_basic(login, field(maven, server, "username"), password);
	else if (header)
		login_set_header(login, field(maven, header, "name"),
				 field(maven, header, "value"));
	return 0;
}

/* Writes <id> and <url> for a mirror or a repository. */
static int add_source(struct maven *maven, xmlNode *node, struct buf *out, struct err *err)
{
	const char *id = field(maven, node, "id");
	AUTO(source_free) struct source source = { .url = field(maven, node, "url") };
	AUTO_FREE char *url = NULL;

	FOR_EACH_SETTING(server, maven, "servers")
	if (!login_is_set(&source.login) && str_eq(field(maven, server, "id"), id) &&
	    read_server(maven, server, &source.login, err) < 0)
		return err_wrap(err, "Maven's server '%s'", id);
	url = group_add_source(maven->group, &source, err);
	if (!url)
		return err_wrap(err, "Maven's %s '%s'", node->name, id);
	add_element(out, "id", id);
	add_element(out, "url", url);
	return 0;
}

/* Whether a mirror stands in for the repository with this id, which is taken to be external. */
static bool is_mirrored(const struct maven *maven, const char *id)
{
	for (size_t i = 0; i < maven->mirrored.len; i++) {
		AUTO_FREE char *list = xstrdup(maven->mirrored.items[i]);
		bool is_covered = false;
		bool is_excepted = false;

		for (char *rest = list; rest;) {
			const char *item = tool_trim(strsep(&rest, ","));

			is_covered |=
				str_eq(item, id) || str_eq(item, "*") || str_eq(item, "external:*");
			is_excepted |= item[0] == '!' && str_eq(item + 1, id);
		}
		if (is_covered && !is_excepted)
			return true;
	}
	return false;
}

/* The guest's Maven has its own blocked mirror, which stops plain http. */
static int add_mirror(struct maven *maven, xmlNode *mirror, struct err *err)
{
	const char *id = field(maven, mirror, "id");

	if (str_eq(field(maven, mirror, "blocked"), "true") ||
	    strv_contains(&maven->mirror_ids, id))
		return 0;
	strv_push(&maven->mirror_ids, id);
	strv_push(&maven->mirrored, field(maven, mirror, "mirrorOf"));
	buf_puts(&maven->mirrors, "<mirror>");
	add_element(&maven->mirrors, "mirrorOf", field(maven, mirror, "mirrorOf"));
	if (add_source(maven, mirror, &maven->mirrors, err) < 0)
		return -1;
	buf_puts(&maven->mirrors, "</mirror>\n");
	return 0;
}

static int add_repository(struct maven *maven, xmlNode *repository, struct err *err)
{
	const char *id = field(maven, repository, "id");
	struct buf *out = &maven->profiles;

	maven->has_central |= str_eq(id, CENTRAL);
	buf_printf(out, "<%s>", repository->name);
	if (is_mirrored(maven, id)) {
		/* Maven never goes to its URL. */
		add_element(out, "id", id);
		add_element(out, "url", "https://mirrored.invalid/");
	} else if (add_source(maven, repository, out, err) < 0) {
		return -1;
	}
	for (const char *const *kind = ARGV("releases", "snapshots"); *kind; kind++)
		if (str_eq(field(maven, child(repository, *kind), "enabled"), "false"))
			buf_printf(out, "<%s><enabled>false</enabled></%s>", *kind, *kind);
	buf_printf(out, "</%s>\n", repository->name);
	return 0;
}

/* Not a folder of the host's, nor a bucket for which Maven needs an extension. */
static bool is_on_the_web(struct maven *maven, xmlNode *repository)
{
	if (strncasecmp(field(maven, repository, "url"), "http", strlen("http")) == 0)
		return true;
	say("warning: @maven leaves out the repository '%s', which is not http or https",
	    field(maven, repository, "id"));
	return false;
}

static bool is_active(struct maven *maven, xmlNode *profile)
{
	FOR_EACH_SETTING(active, maven, "activeProfiles")
	if (str_eq(text_of(maven, active), field(maven, profile, "id")))
		return true;
	return str_eq(field(maven, child(profile, "activation"), "activeByDefault"), "true");
}

static int add_profile(struct maven *maven, xmlNode *profile, struct buf *active, struct err *err)
{
	const char *id = field(maven, profile, "id");

	add_element(active, "activeProfile", id);
	buf_puts(&maven->profiles, "<profile>");
	add_element(&maven->profiles, "id", id);
	for (const char *const *list = ARGV("repositories", "pluginRepositories"); *list; list++) {
		buf_printf(&maven->profiles, "<%s>\n", *list);
		FOR_EACH_IN(repository, profile, *list)
		if (is_on_the_web(maven, repository) && add_repository(maven, repository, err) < 0)
			return -1;
		buf_printf(&maven->profiles, "</%s>", *list);
	}
	buf_puts(&maven->profiles, "</profile>\n");
	return 0;
}

int maven_read(struct group *group, struct err *err)
{
	AUTO(maven_free) struct maven maven = { .group = group };
	AUTO_FREE char *user = tool_path(NULL, ".m2", "/settings.xml");
	AUTO_FREE char *global = global_path();
	AUTO(buf_free) struct buf active = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	if (read_file(user, &maven.files[0], err) < 0 ||
	    read_file(global, &maven.files[1], err) < 0)
		return -1;
	FOR_EACH_SETTING(mirror, &maven, "mirrors")
	if (add_mirror(&maven, mirror, err) < 0)
		return -1;
	FOR_EACH_SETTING(profile, &maven, "profiles")
	if (is_active(&maven, profile) && add_profile(&maven, profile, &active, err) < 0)
		return -1;
	if (!maven.has_central && !is_mirrored(&maven, CENTRAL))
		group_add_public(group, NULL);
	if (maven.mirrors.len > 0 || maven.profiles.len > 0)
		buf_printf(&text,
			   "<settings>\n<mirrors>\n%s</mirrors>\n<profiles>\n%s</profiles>\n"
			   "<activeProfiles>%s</activeProfiles>\n</settings>\n",
			   buf_str(&maven.mirrors), buf_str(&maven.profiles), buf_str(&active));
	group_set_file(group, "settings.xml", buf_str(&text));
	return 0;
}
