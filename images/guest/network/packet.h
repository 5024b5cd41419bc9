/* Reads, readdresses and makes the IPv4 and IPv6 packets of a TUN device. No I/O. */
#pragma once

#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

#include <linux/virtio_net.h>

#include "common/net/address.h"

/* What one read() or write() of the device carries. */
struct frame {
	/* Lets TCP pass 64 KiB at a time, with no checksum over the data. */
	struct virtio_net_hdr_mrg_rxbuf offload;
	union {
		struct iphdr v4;
		struct ip6_hdr v6;
		uint8_t bytes[sizeof(struct ip6_hdr) + IP_MAXPACKET];
	};
};

struct socket_address {
	struct address address;
	uint16_t port;
};

/* It has no padding, so memcmp() compares it. */
struct packet_ends {
	struct socket_address from;
	struct socket_address to;
};

struct packet {
	struct frame frame;
	size_t len; /* of the frame */
	struct packet_ends ends;
	uint8_t protocol;
	size_t ip_header_len;
};

/*
 * Fills the fields after len. Returns false for all but TCP, UDP and pings, for fragments, and for
 * what goes to a multicast or broadcast address.
 */
bool packet_parse(struct packet *packet);

struct tcphdr *packet_tcp(struct packet *packet);
const void *packet_udp_data(const struct packet *packet, size_t *len);

struct packet_ends packet_ends_reversed(const struct packet_ends *ends);

/* Gives a TCP or UDP packet other ends, of the same family. */
void packet_readdress(struct packet *packet, const struct packet_ends *ends);

void packet_make_reset(struct packet *out, const struct packet_ends *ends, uint32_t seq,
		       uint32_t ack);
void packet_make_udp(struct packet *out, const struct packet_ends *ends, const void *data,
		     size_t len);
/* The ICMP error which tells the sender of cause that it is not let through. */
void packet_make_prohibited(struct packet *out, const struct packet *cause);
