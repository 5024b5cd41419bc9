#include "images/guest/network/interface.h"

#include <fcntl.h>
#include <net/if.h>
#include <net/route.h>
#include <string.h>
#include <sys/ioctl.h>

#include "images/guest/network/packet.h"

#include <linux/if_tun.h>
#include <linux/ipv6.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "images/guest/system/boot.h"

/* A unique local prefix (RFC 4193). No name gets an IPv6 address, so two are enough. */
#define PREFIX_V6 "fd76:6d72:756e::"
#define PREFIX_V6_BITS 126

#define INTERFACE_MODULE "drivers/net/tun"

/* As large as loopback's, since each packet costs two system calls. */
#define MTU 65520
/* A packet beyond the queue is dropped, and a dropped SYN costs its sender a second. */
#define QUEUE_PACKETS 8192

struct interface_ends interface_ends_v4(const struct names *names)
{
	return (struct interface_ends){
		.guest = names_address_at(names, NAMES_GUEST),
		.gateway = names_address_at(names, NAMES_GATEWAY),
	};
}

struct interface_ends interface_ends_v6(void)
{
	struct interface_ends ends;

	address_parse(PREFIX_V6 "1", &ends.gateway);
	address_parse(PREFIX_V6 "2", &ends.guest);
	return ends;
}

static int open_device(struct err *err)
{
	struct ifreq request = { .ifr_name = INTERFACE_NAME,
				 .ifr_flags = IFF_TUN | IFF_NO_PI | IFF_VNET_HDR };
	AUTO_FD int device = -1;

	/* A standby VM has it already, which the kernel would notice only after reading it all. */
	if (!file_exists("/sys/class/misc/tun") && boot_load_module(INTERFACE_MODULE, err) < 0)
		return -1;
	device = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (device < 0 || ioctl(device, TUNSETIFF, &request) < 0 ||
	    ioctl(device, TUNSETVNETHDRSZ, &(int){ offsetof(struct frame, bytes) }) < 0 ||
	    ioctl(device, TUNSETOFFLOAD, TUN_F_CSUM | TUN_F_TSO4 | TUN_F_TSO6) < 0)
		return err_sys(err, "cannot create " INTERFACE_NAME);
	return take_fd(&device);
}

static struct sockaddr socket_name(uint32_t ipv4)
{
	const union {
		struct sockaddr_in v4;
		struct sockaddr any;
	} name = { .v4 = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(ipv4) } };

	return name.any;
}

static int configure_v4(const struct name_range *range, struct err *err)
{
	AUTO_FD int sock = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct {
		unsigned long call;
		struct ifreq request;
	} steps[] = {
		{ SIOCSIFMTU, { .ifr_mtu = MTU } },
		{ SIOCSIFTXQLEN, { .ifr_qlen = QUEUE_PACKETS } },
		{ SIOCSIFADDR, { .ifr_addr = socket_name(range->first + NAMES_GUEST) } },
		{ SIOCSIFNETMASK, { .ifr_netmask = socket_name(~(range->size - 1)) } },
		{ SIOCSIFFLAGS, { .ifr_flags = IFF_UP | IFF_NOARP | IFF_MULTICAST } },
	};
	struct rtentry route = {
		.rt_dst = socket_name(INADDR_ANY),
		.rt_genmask = socket_name(INADDR_ANY),
		.rt_gateway = socket_name(range->first + NAMES_GATEWAY),
		.rt_flags = RTF_UP | RTF_GATEWAY,
	};

	for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
		memcpy(steps[i].request.ifr_name, INTERFACE_NAME, sizeof(INTERFACE_NAME));
		if (ioctl(sock, steps[i].call, &steps[i].request) < 0)
			return err_sys(err, "cannot set up " INTERFACE_NAME);
	}
	return ioctl(sock, SIOCADDRT, &route) < 0 ? err_sys(err, "cannot add a default route") : 0;
}

static int configure_v6(struct err *err)
{
	AUTO_FD int sock = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const struct interface_ends ends = interface_ends_v6();
	int index = (int)if_nametoindex(INTERFACE_NAME);
	struct in6_ifreq address = { .ifr6_prefixlen = PREFIX_V6_BITS, .ifr6_ifindex = index };
	struct in6_rtmsg route = { .rtmsg_flags = RTF_UP, .rtmsg_ifindex = index };

	memcpy(&address.ifr6_addr, &ends.guest, sizeof(address.ifr6_addr));
	/* EACCES means that the image's sysctl settings have switched IPv6 off. */
	if ((ioctl(sock, SIOCSIFADDR, &address) < 0 || ioctl(sock, SIOCADDRT, &route) < 0) &&
	    errno != EACCES)
		return err_sys(err, "cannot set up IPv6 on " INTERFACE_NAME);
	return 0;
}

/* With a link-local address, the kernel would keep waking up to ask for routers. */
static void forgo_link_local(void)
{
	struct err ignored;

	file_write("/proc/sys/net/ipv6/conf/" INTERFACE_NAME "/addr_gen_mode", "1", 1, 0, &ignored);
}

int interface_create(const struct names *names, struct err *err)
{
	AUTO_FD int device = open_device(err);

	if (device < 0)
		return -1;
	forgo_link_local();
	if (configure_v4(&names->range, err) < 0 || configure_v6(err) < 0)
		return -1;
	return take_fd(&device);
}

/* What we relay was put into packets once already. Accepted sockets inherit TCP_NODELAY. */
int interface_listen(uint16_t port, struct err *err)
{
	const struct sockaddr_in6 any = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
	AUTO_FD int sock = socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (sock < 0 ||
	    setsockopt(sock, SOL_SOCKET, SO_BINDTODEVICE, INTERFACE_NAME, sizeof(INTERFACE_NAME)) <
		    0 ||
	    setsockopt(sock, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int)) < 0 ||
	    setsockopt(sock, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(sock, (const struct sockaddr *)&any, sizeof(any)) < 0 ||
	    listen(sock, SOMAXCONN) < 0)
		return err_sys(err, "cannot listen on " INTERFACE_NAME);
	return take_fd(&sock);
}
