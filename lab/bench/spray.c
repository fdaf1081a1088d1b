// SPDX-License-Identifier: GPL-2.0
/* Small UDP packets to many addresses in turn, at little cost of its own. */
#include <arpa/inet.h>
#include <netinet/udp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util.h"

#define PORT		7001
#define PAYLOAD		64
#define MAX_BURST	64
#define REPORT_SECONDS	0.1
/* The default of igmp_max_memberships */
#define GROUPS_PER_SOCKET	20

static struct in_addr parse_address(const char *text)
{
	struct in_addr address;

	if (!inet_aton(text, &address))
		errx(2, "'%s' is not an IPv4 address", text);
	return address;
}

static int open_socket(void)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	int off = 0, size = PAYLOAD;

	if (fd < 0 || setsockopt(fd, IPPROTO_IP, IP_MULTICAST_LOOP, &off, sizeof(off)) ||
	    setsockopt(fd, IPPROTO_UDP, UDP_SEGMENT, &size, sizeof(size)))
		err(1, "socket");
	return fd;
}

static void listen_to(int count, char **groups)
{
	int fd = -1;

	for (int i = 0; i < count; i++) {
		struct ip_mreq request = { .imr_multiaddr = parse_address(groups[i]) };

		if (i % GROUPS_PER_SOCKET == 0)
			fd = open_socket();
		if (setsockopt(fd, IPPROTO_IP, IP_ADD_MEMBERSHIP, &request, sizeof(request)))
			err(1, "join %s", groups[i]);
	}
	puts("listening");
	fflush(stdout);
	pause();
}

/* Reads the packets to a group or host, and reports their rate as iperf3 would. */
static void read_packets(const char *address)
{
	struct ip_mreq request = { .imr_multiaddr = parse_address(address) };
	struct sockaddr_in local = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	long long start, bytes = 0;
	int fd = open_socket(), on = 1;
	char data[PAYLOAD];
	double seconds;

	if (setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof(on)) ||
	    bind(fd, (struct sockaddr *)&local, sizeof(local)))
		err(1, "bind");
	if (IN_MULTICAST(ntohl(request.imr_multiaddr.s_addr)) &&
	    setsockopt(fd, IPPROTO_IP, IP_ADD_MEMBERSHIP, &request, sizeof(request)))
		err(1, "join %s", address);
	setlinebuf(stdout);
	puts("listening");

	for (start = now_ns(); recv(fd, data, sizeof(data), 0) == PAYLOAD;) {
		bytes += PAYLOAD;
		seconds = (now_ns() - start) / 1e9;
		if (seconds < REPORT_SECONDS)
			continue;

		printf("[1] 0-%f sec %lld Bytes %f Kbits/sec\n", seconds, bytes,
		       bytes * 8 / seconds / 1000);
		start = now_ns();
		bytes = 0;
	}
	err(1, "receive");
}

/* Prints the nanoseconds per packet. */
static void spray(long rounds, long burst, int count, char **addresses)
{
	struct sockaddr_in *to = calloc(count, sizeof(*to));
	static char data[MAX_BURST * PAYLOAD];
	int fd = open_socket();
	long long start;

	if (!to)
		err(1, "calloc");
	for (int i = 0; i < count; i++) {
		to[i].sin_family = AF_INET;
		to[i].sin_port = htons(PORT);
		to[i].sin_addr = parse_address(addresses[i]);
	}

	start = now_ns();
	for (long round = 0; round < rounds; round++)
		for (int i = 0; i < count; i++)
			if (sendto(fd, data, burst * PAYLOAD, 0, (struct sockaddr *)&to[i],
				   sizeof(*to)) < 0)
				err(1, "send to %s", addresses[i]);
	printf("%f\n", (double)(now_ns() - start) / rounds / burst / count);
	free(to);
}

int main(int argc, char **argv)
{
	if (argc >= 3 && !strcmp(argv[1], "join")) {
		listen_to(argc - 2, &argv[2]);
	} else if (argc == 3 && !strcmp(argv[1], "read")) {
		read_packets(argv[2]);
	} else if (argc >= 5 && !strcmp(argv[1], "send")) {
		spray(parse_long(argv[2], 1, 1000000000), parse_long(argv[3], 1, MAX_BURST),
		      argc - 4, &argv[4]);
	} else {
		fputs("Usage: spray join GROUP...\n"
		      "       spray read ADDRESS\n"
		      "       spray send ROUNDS BURST ADDRESS...\n", stderr);
		return 2;
	}
	return 0;
}
