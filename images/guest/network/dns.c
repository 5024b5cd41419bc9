#include "images/guest/network/dns.h"

#include <arpa/inet.h>
#include <resolv.h>
#include <strings.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/endpoint.h"

#define TTL_S 3600
#define REVERSE_DOMAIN "in-addr.arpa"
/* A compressed name that points at the question's. */
#define SAME_NAME (NS_CMPRSFLGS << 8 | NS_HFIXEDSZ)

struct question {
	char name[NS_MAXDNAME];
	uint16_t type;
	uint16_t class;
	size_t len; /* as it stands in the query */
};

static uint16_t get_u16(const uint8_t *at)
{
	return at[0] << 8 | at[1];
}

static void put_u16(struct buf *out, uint16_t value)
{
	buf_append(out, &(uint16_t){ htons(value) }, sizeof(value));
}

static bool read_question(const uint8_t *query, size_t len, struct question *out)
{
	const uint8_t *start = query + NS_HFIXEDSZ;
	int name_len = dn_expand(query, query + len, start, out->name, sizeof(out->name));

	if (name_len < 0 || NS_HFIXEDSZ + (size_t)name_len + NS_QFIXEDSZ > len)
		return false;
	out->type = get_u16(start + name_len);
	out->class = get_u16(start + name_len + NS_INT16SZ);
	out->len = name_len + NS_QFIXEDSZ;
	return true;
}

static void put_record(struct buf *out, ns_type type, const void *data, size_t len)
{
	put_u16(out, SAME_NAME);
	put_u16(out, type);
	put_u16(out, ns_c_in);
	buf_append(out, &(uint32_t){ htonl(TTL_S) }, NS_INT32SZ);
	put_u16(out, len);
	buf_append(out, data, len);
}

static bool is_within(const struct endpoint *name, const char *domain)
{
	return str_eq(name->host, domain) || endpoint_is_beneath(name, domain);
}

static bool read_reverse_name(struct endpoint name, struct address *out)
{
	if (!endpoint_is_beneath(&name, REVERSE_DOMAIN))
		return false;
	name.host[strlen(name.host) - strlen("." REVERSE_DOMAIN)] = '\0';
	if (!address_parse(name.host, out))
		return false;
	*out = address_from_ipv4(__builtin_bswap32(address_to_ipv4(out)));
	return true;
}

static ns_rcode look_up_address(const struct names *names, const char *own_name,
				const struct endpoint *name, ns_type type, struct buf *record)
{
	const struct address own = names_address_at(names, NAMES_GUEST);
	uint8_t packed[NS_MAXCDNAME];
	struct address address;
	const char *found;
	int len;

	if (!read_reverse_name(*name, &address))
		return ns_r_nxdomain;
	found = address_equal(&address, &own) ? own_name : names_find(names, &address);
	len = found ? dn_comp(found, packed, sizeof(packed), NULL, NULL) : -1;
	if (len < 0)
		return ns_r_nxdomain;
	if (type == ns_t_ptr)
		put_record(record, ns_t_ptr, packed, len);
	return ns_r_noerror;
}

/* Only what a rule could name exists. RFC 6761 fixes the answers for "invalid" and "localhost". */
static ns_rcode look_up(struct names *names, const char *own_name, const struct question *question,
			struct buf *record)
{
	struct address address;
	struct endpoint name;
	struct err ignored;

	if (endpoint_parse(question->name, &name, &ignored) < 0 || name.port ||
	    endpoint_is_address(&name) || is_within(&name, "invalid"))
		return ns_r_nxdomain;
	if (is_within(&name, REVERSE_DOMAIN) || is_within(&name, "ip6.arpa"))
		return look_up_address(names, own_name, &name, question->type, record);
	if (question->type != ns_t_a)
		return ns_r_noerror;
	if (is_within(&name, "localhost"))
		address = address_from_ipv4(INADDR_LOOPBACK);
	else if (strcasecmp(name.host, own_name) == 0)
		address = names_address_at(names, NAMES_GUEST);
	else if (!names_assign(names, name.host, &address))
		return ns_r_servfail;
	put_record(record, ns_t_a, &(uint32_t){ htonl(address_to_ipv4(&address)) }, NS_INADDRSZ);
	return ns_r_noerror;
}

int dns_answer(struct names *names, const char *own_name, const void *query, size_t len,
	       struct buf *reply, struct err *err)
{
	AUTO(buf_free) struct buf record = { 0 };
	struct question question = { 0 };
	HEADER asked, head;

	if (len < sizeof(asked))
		return 0;
	memcpy(&asked, query, sizeof(asked));
	if (asked.qr)
		return 0;
	head = (HEADER){ .id = asked.id, .qr = 1, .opcode = asked.opcode, .rd = asked.rd, .ra = 1 };
	if (ntohs(asked.qdcount) != 1 || !read_question(query, len, &question))
		head.rcode = ns_r_formerr;
	else if (asked.opcode != ns_o_query || question.class != ns_c_in)
		head.rcode = ns_r_notimpl;
	else
		head.rcode = look_up(names, own_name, &question, &record);
	head.qdcount = htons(question.len > 0);
	head.ancount = htons(record.len > 0);
	buf_append(reply, &head, sizeof(head));
	buf_append(reply, (const char *)query + sizeof(head), question.len);
	buf_append(reply, record.data, record.len);
	if (head.rcode == ns_r_servfail)
		return err_set(err, "%s gets no address: %u names have one, which is the limit",
			       question.name, names_capacity(names));
	return 0;
}
