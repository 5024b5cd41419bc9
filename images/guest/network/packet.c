#include "images/guest/network/packet.h"

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <string.h>
#include <sys/param.h>

#define WORD 4 /* IPv4 and TCP count their headers in these */
#define VERSION_6 6
#define MULTICAST_V6 0xff
/* How much of its cause an ICMP error quotes. */
#define QUOTED_MAX 512

static size_t ip_len(const struct packet *packet)
{
	return packet->len - offsetof(struct frame, bytes);
}

static size_t payload_len(const struct packet *packet)
{
	return ip_len(packet) - packet->ip_header_len;
}

static void *payload_of(struct packet *packet)
{
	return packet->frame.bytes + packet->ip_header_len;
}

static bool parse_v4(struct packet *packet)
{
	const struct iphdr *ip = &packet->frame.v4;

	packet->ip_header_len = (size_t)ip->ihl * WORD;
	packet->protocol = ip->protocol;
	packet->ends.from.address = address_from_ipv4(ntohl(ip->saddr));
	packet->ends.to.address = address_from_ipv4(ntohl(ip->daddr));
	return packet->ip_header_len >= sizeof(*ip) &&
	       !(ntohs(ip->frag_off) & (IP_MF | IP_OFFMASK)) && !IN_MULTICAST(ntohl(ip->daddr)) &&
	       ip->daddr != INADDR_BROADCAST;
}

static bool parse_v6(struct packet *packet)
{
	const struct ip6_hdr *ip = &packet->frame.v6;
	struct packet_ends *ends = &packet->ends;

	packet->ip_header_len = sizeof(*ip);
	packet->protocol = ip->ip6_nxt;
	memcpy(&ends->from.address, &ip->ip6_src, sizeof(ip->ip6_src));
	memcpy(&ends->to.address, &ip->ip6_dst, sizeof(ip->ip6_dst));
	return packet->frame.v4.version == VERSION_6 && ends->to.address.bytes[0] != MULTICAST_V6 &&
	       !address_is_ipv4(&ends->to.address) && !address_is_ipv4(&ends->from.address);
}

bool packet_parse(struct packet *packet)
{
	const struct udphdr *ports; /* TCP's are in the same place */

	packet->ends = (struct packet_ends){ 0 };
	if (!(packet->frame.v4.version == IPVERSION ? parse_v4(packet) : parse_v6(packet)) ||
	    packet->len < offsetof(struct frame, bytes) + packet->ip_header_len + sizeof(*ports))
		return false;
	if (packet->protocol == IPPROTO_ICMP)
		return *(uint8_t *)payload_of(packet) == ICMP_ECHO;
	if (packet->protocol == IPPROTO_ICMPV6)
		return *(uint8_t *)payload_of(packet) == ICMP6_ECHO_REQUEST;
	ports = payload_of(packet);
	packet->ends.from.port = ntohs(ports->source);
	packet->ends.to.port = ntohs(ports->dest);
	return packet->protocol == IPPROTO_UDP ||
	       (packet->protocol == IPPROTO_TCP && payload_len(packet) >= sizeof(struct tcphdr));
}

struct tcphdr *packet_tcp(struct packet *packet)
{
	return payload_of(packet);
}

const void *packet_udp_data(const struct packet *packet, size_t *len)
{
	*len = payload_len(packet) - sizeof(struct udphdr);
	return packet->frame.bytes + packet->ip_header_len + sizeof(struct udphdr);
}

struct packet_ends packet_ends_reversed(const struct packet_ends *ends)
{
	return (struct packet_ends){ .from = ends->to, .to = ends->from };
}

/* The ones' complement sum of RFC 1071. */
static uint16_t add_up(uint32_t sum, const void *data, size_t len)
{
	const uint8_t *bytes = data;

	for (size_t i = 0; i < len; i++)
		sum += i % 2 ? bytes[i] : bytes[i] << 8;
	while (sum > UINT16_MAX)
		sum = (sum & UINT16_MAX) + (sum >> 16);
	return sum;
}

static uint16_t pseudo_header_sum(const struct packet *packet)
{
	const struct frame *frame = &packet->frame;
	uint32_t sum = packet->protocol + payload_len(packet);

	if (frame->v4.version == IPVERSION)
		return add_up(sum, frame->bytes + offsetof(struct iphdr, saddr),
			      2 * sizeof(struct in_addr));
	return add_up(sum, frame->bytes + offsetof(struct ip6_hdr, ip6_src),
		      2 * sizeof(struct in6_addr));
}

static void set_addresses(struct packet *packet, const struct packet_ends *ends)
{
	struct frame *frame = &packet->frame;

	if (frame->v4.version == IPVERSION) {
		frame->v4.saddr = htonl(address_to_ipv4(&ends->from.address));
		frame->v4.daddr = htonl(address_to_ipv4(&ends->to.address));
		frame->v4.check = 0;
		frame->v4.check = htons(~add_up(0, frame->bytes, packet->ip_header_len));
	} else {
		memcpy(&frame->v6.ip6_src, &ends->from.address, sizeof(struct in6_addr));
		memcpy(&frame->v6.ip6_dst, &ends->to.address, sizeof(struct in6_addr));
	}
	packet->ends = *ends;
}

/* The checksum is only begun. The kernel finishes it if it must, as it would for a card. */
void packet_readdress(struct packet *packet, const struct packet_ends *ends)
{
	struct virtio_net_hdr *offload = &packet->frame.offload.hdr;
	struct udphdr *ports = payload_of(packet);
	uint16_t begun;

	set_addresses(packet, ends);
	ports->source = htons(ends->from.port);
	ports->dest = htons(ends->to.port);
	offload->flags = VIRTIO_NET_HDR_F_NEEDS_CSUM;
	offload->csum_start = packet->ip_header_len;
	offload->csum_offset = packet->protocol == IPPROTO_TCP ? offsetof(struct tcphdr, check)
							       : offsetof(struct udphdr, check);
	begun = htons(pseudo_header_sum(packet));
	memcpy((char *)ports + offload->csum_offset, &begun, sizeof(begun));
}

/* Writes an IP header, and returns the len zeroed bytes that follow it. */
static void *begin(struct packet *out, const struct packet_ends *ends, uint8_t protocol, size_t len)
{
	bool is_v4 = address_is_ipv4(&ends->to.address);
	struct frame *frame = &out->frame;

	out->protocol = protocol;
	out->ip_header_len = is_v4 ? sizeof(frame->v4) : sizeof(frame->v6);
	out->len = offsetof(struct frame, bytes) + out->ip_header_len + len;
	memset(frame, 0, out->len);
	frame->v4.version = is_v4 ? IPVERSION : VERSION_6;
	if (is_v4) {
		frame->v4.ihl = sizeof(frame->v4) / WORD;
		frame->v4.tot_len = htons(ip_len(out));
		frame->v4.ttl = IPDEFTTL;
		frame->v4.protocol = protocol;
	} else {
		frame->v6.ip6_plen = htons(len);
		frame->v6.ip6_hlim = IPDEFTTL;
		frame->v6.ip6_nxt = protocol;
	}
	return payload_of(out);
}

void packet_make_reset(struct packet *out, const struct packet_ends *ends, uint32_t seq,
		       uint32_t ack)
{
	struct tcphdr *tcp = begin(out, ends, IPPROTO_TCP, sizeof(*tcp));

	tcp->th_seq = htonl(seq);
	tcp->th_ack = htonl(ack);
	tcp->th_off = sizeof(*tcp) / WORD;
	tcp->th_flags = TH_RST | TH_ACK;
	packet_readdress(out, ends);
}

void packet_make_udp(struct packet *out, const struct packet_ends *ends, const void *data,
		     size_t len)
{
	struct udphdr *udp = begin(out, ends, IPPROTO_UDP, sizeof(*udp) + len);

	udp->len = htons(sizeof(*udp) + len);
	memcpy(udp + 1, data, len);
	packet_readdress(out, ends);
}

void packet_make_prohibited(struct packet *out, const struct packet *cause)
{
	const struct packet_ends back = packet_ends_reversed(&cause->ends);
	bool is_v4 = address_is_ipv4(&back.to.address);
	size_t quoted = MIN(ip_len(cause), (size_t)QUOTED_MAX);
	/* Both versions lay this header out alike. */
	struct icmphdr *icmp =
		begin(out, &back, is_v4 ? IPPROTO_ICMP : IPPROTO_ICMPV6, sizeof(*icmp) + quoted);

	set_addresses(out, &back);
	icmp->type = is_v4 ? ICMP_DEST_UNREACH : ICMP6_DST_UNREACH;
	icmp->code = is_v4 ? ICMP_PKT_FILTERED : ICMP6_DST_UNREACH_ADMIN;
	memcpy(icmp + 1, cause->frame.bytes, quoted);
	icmp->checksum = htons(~add_up(is_v4 ? 0 : pseudo_header_sum(out), icmp, payload_len(out)));
}
