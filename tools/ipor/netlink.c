// SPDX-License-Identifier: GPL-2.0
/* Sends a netlink request, and reads its answers. */
#include <err.h>
#include <stdlib.h>

#include "ipor.h"

#define BUFFER_SIZE	32768	/* the most that a dump sends at once */

static char buffer[BUFFER_SIZE];

struct mnl_socket *netlink_open(int protocol)
{
	struct mnl_socket *socket = mnl_socket_open(protocol);

	if (!socket)
		err(EXIT_FAILURE, "cannot open a netlink socket");
	return socket;
}

struct nlmsghdr *netlink_request(uint16_t type, uint16_t flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	return request;
}

int netlink_ask(struct mnl_socket *socket, const struct nlmsghdr *request, mnl_cb_t take,
		void *context)
{
	ssize_t status = mnl_socket_sendto(socket, request, request->nlmsg_len);

	while (status > 0) {
		status = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
		if (status > 0)
			status = mnl_cb_run(buffer, status, 0, 0, take, context);
	}
	return status;
}
