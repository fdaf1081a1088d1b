// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: tapwire TAP NETNS
 *
 * Stands in for a hypervisor, with the network namespace NETNS as its virtual
 * machine. The machine gets a tap named eth0, whose frames cross to and from TAP
 * with virtio's header and offloads. Prints "ready" once eth0 exists.
 */

#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <net/if.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define OFFLOADS	(TUN_F_CSUM | TUN_F_TSO4 | TUN_F_TSO6 | TUN_F_TSO_ECN)

static int open_tap(const char *name)
{
	struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR };
	int fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK);

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	if (fd < 0 || ioctl(fd, TUNSETIFF, &request) || ioctl(fd, TUNSETOFFLOAD, OFFLOADS))
		err(1, "%s", name);
	return fd;
}

static void enter(const char *netns)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/run/netns/%s", netns);
	if (setns(open(path, O_RDONLY), CLONE_NEWNET))
		err(1, "%s", path);
}

static void forward(int from, int to)
{
	static char frame[1 << 17];
	ssize_t len = read(from, frame, sizeof(frame));

	if (len < 0)
		err(1, "read");
	/* A tap that is down refuses frames. */
	if (write(to, frame, len) < 0 && errno != EIO)
		err(1, "write");
}

int main(int argc, char **argv)
{
	struct pollfd taps[] = { { .events = POLLIN }, { .events = POLLIN } };
	int i;

	if (argc != 3)
		errx(2, "usage: tapwire TAP NETNS");

	taps[0].fd = open_tap(argv[1]);
	enter(argv[2]);
	taps[1].fd = open_tap("eth0");
	puts("ready");
	fflush(stdout);

	while (poll(taps, 2, -1) > 0)
		for (i = 0; i < 2; i++)
			if (taps[i].revents)
				forward(taps[i].fd, taps[!i].fd);
	err(1, "poll");
}
