/* IP addresses, and which of them lead somewhere other than the public internet. No I/O. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An IPv4 address is held in its mapped form, so that ::ffff:10.0.0.1 simply is 10.0.0.1. */
struct address {
	uint8_t bytes[16];
};

struct address_text {
	char text[INET6_ADDRSTRLEN];
};

/* Takes four decimal numbers, or IPv6 with no brackets and no zone. */
bool address_parse(const char *text, struct address *out);
struct address_text address_text(const struct address *address);

bool address_equal(const struct address *a, const struct address *b);
bool address_is_ipv4(const struct address *address);

/* The number is in host byte order. */
struct address address_from_ipv4(uint32_t number);
uint32_t address_to_ipv4(const struct address *address);

/* Returns false for a family other than IPv4 and IPv6. */
bool address_from_socket(const struct sockaddr *name, struct address *out);
socklen_t address_to_socket(const struct address *address, uint16_t port,
			    struct sockaddr_storage *out);

/* Whether address lies in a range such as "10.0.0.0/8". False if that is no range. */
bool address_within(const struct address *address, const char *range);

/*
 * Returns NULL for a public address, and otherwise what it is: "a loopback address". own lists this
 * machine's addresses. A NAT64 or 6to4 address counts as the IPv4 address inside it.
 */
const char *address_restriction(const struct address *address, const struct address *own,
				size_t own_count);
