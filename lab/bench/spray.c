// SPDX-License-Identifier: GPL-2.0
/* Small UDP packets to many addresses in turn, at little cost of its own. */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util.h"

#define PORT		7001
#define PAYLOAD		64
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
	int off = 0;

	if (fd < 0 || setsockopt(fd, IPPROTO_IP, IP_MULTICAST_LOOP, &off, sizeof(off)))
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

/* Prints the nanoseconds per packet. */
static void spray(long rounds, int count, char **addresses)
{
	struct sockaddr_in *to = calloc(count, sizeof(*to));
	static char data[PAYLOAD];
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
			if (sendto(fd, data, PAYLOAD, 0, (struct sockaddr *)&to[i],
				   sizeof(*to)) < 0)
				err(1, "send to %s", addresses[i]);
	printf("%f\n", (double)(now_ns() - start) / rounds / count);
	free(to);
}

int main(int argc, char **argv)
{
	if (argc >= 3 && !strcmp(argv[1], "join")) {
		listen_to(argc - 2, &argv[2]);
	} else if (argc >= 4 && !strcmp(argv[1], "send")) {
		spray(parse_long(argv[2], 1, 1000000000), argc - 3, &argv[3]);
	} else {
		fputs("Usage: spray join GROUP...\n"
		      "       spray send ROUNDS ADDRESS...\n", stderr);
		return 2;
	}
	return 0;
}
