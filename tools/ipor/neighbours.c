// SPDX-License-Identifier: GPL-2.0
/* Finds each peer's IP addresses in the kernel's neighbour table, and tells which are gone. */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_infiniband.h>
#include <linux/rtnetlink.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "ipor.h"

#define QPN_MASK	0xffffff
#define KEY_SIZE	(INET6_ADDRSTRLEN + sizeof(" 0xffffff"))

/* A link's neighbours. The JSON objects serve as maps, and a peer's key is "GID QPN". */
struct neighbours {
	uint32_t	ifindex;
	uint32_t	master;		/* a bond has the neighbours of its ports */
	json_object	*addresses;	/* a peer's key -> its IP addresses */
	json_object	*alive;		/* the keys of peers with an entry that is not stale */
	json_object	*owners;	/* an IP address -> a peer's key, or "" if none answers */
};

static const struct nlattr *find_attribute(const struct nlmsghdr *message, size_t header_size,
					   uint16_t type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, header_size)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

static int take_master(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attr = find_attribute(message, sizeof(struct ifinfomsg), IFLA_MASTER);
	struct neighbours *neighbours = context;

	if (attr)
		neighbours->master = mnl_attr_get_u32(attr);
	return MNL_CB_OK;
}

static void add_resolved(struct neighbours *neighbours, const char *ip, const uint32_t *link_addr,
			 bool stale)
{
	char gid[INET6_ADDRSTRLEN], key[KEY_SIZE];

	inet_ntop(AF_INET6, link_addr + 1, gid, sizeof(gid));
	snprintf(key, sizeof(key), "%s " HEX_FORMAT, gid, ntohl(link_addr[0]) & QPN_MASK);

	if (!json_object_object_get(neighbours->addresses, key))
		json_object_object_add(neighbours->addresses, key, json_object_new_array());
	json_object_array_add(json_object_object_get(neighbours->addresses, key),
			      json_object_new_string(ip));
	json_object_object_add(neighbours->owners, ip, json_object_new_string(key));
	if (!stale)
		json_object_object_add(neighbours->alive, key, json_object_new_boolean(true));
}

static int take_neighbour(const struct nlmsghdr *message, void *context)
{
	const struct ndmsg *entry = mnl_nlmsg_get_payload(message);
	const struct nlattr *link_addr = find_attribute(message, sizeof(*entry), NDA_LLADDR);
	const struct nlattr *dst = find_attribute(message, sizeof(*entry), NDA_DST);
	struct neighbours *neighbours = context;
	uint32_t ifindex = entry->ndm_ifindex;
	char ip[INET6_ADDRSTRLEN];

	if ((ifindex != neighbours->ifindex && ifindex != neighbours->master) || !dst ||
	    !inet_ntop(entry->ndm_family, mnl_attr_get_payload(dst), ip, sizeof(ip)))
		return MNL_CB_OK;

	if (link_addr && mnl_attr_get_payload_len(link_addr) == INFINIBAND_ALEN)
		add_resolved(neighbours, ip, mnl_attr_get_payload(link_addr),
			     entry->ndm_state & NUD_STALE);
	else if (entry->ndm_state & (NUD_INCOMPLETE | NUD_FAILED))
		json_object_object_add(neighbours->owners, ip, json_object_new_string(""));
	return MNL_CB_OK;
}

static void read_neighbours(struct neighbours *neighbours)
{
	struct mnl_socket *socket = netlink_open(NETLINK_ROUTE);
	struct nlmsghdr *request;
	struct ifinfomsg *link;

	request = netlink_request(RTM_GETLINK, NLM_F_ACK);
	link = mnl_nlmsg_put_extra_header(request, sizeof(*link));
	link->ifi_index = neighbours->ifindex;
	if (netlink_ask(socket, request, take_master, neighbours))
		err(EXIT_FAILURE, "cannot ask for the link's master");

	request = netlink_request(RTM_GETNEIGH, NLM_F_DUMP);
	mnl_nlmsg_put_extra_header(request, sizeof(struct ndmsg));
	if (netlink_ask(socket, request, take_neighbour, neighbours))
		err(EXIT_FAILURE, "cannot read the neighbour table");
	mnl_socket_close(socket);
}

static int compare_addresses(const void *a, const void *b)
{
	const char *first = json_object_get_string(*(json_object * const *)a);
	const char *second = json_object_get_string(*(json_object * const *)b);

	return !!strchr(first, ':') - !!strchr(second, ':') ?: strcmp(first, second);
}

/*
 * The kernel forgets idle neighbours, so a peer without an entry may well be alive. Only
 * an entry for its first address can show that it is gone.
 */
static void add_to_peer(json_object *peer, const struct neighbours *neighbours)
{
	const char *first_ip = string_of(peer, "first_ip");
	const char *owner = first_ip ? string_of(neighbours->owners, first_ip) : NULL;
	json_object *addresses;
	char key[KEY_SIZE];

	snprintf(key, sizeof(key), "%s %s", string_of(peer, "gid"), string_of(peer, "qpn"));
	addresses = json_object_object_get(neighbours->addresses, key) ?: json_object_new_array();
	if (first_ip && !json_object_array_length(addresses))
		json_object_array_add(addresses, json_object_new_string(first_ip));
	json_object_array_sort(addresses, compare_addresses);
	json_object_object_add(peer, "addresses", addresses);

	if (owner && strcmp(owner, key) && !json_object_object_get(neighbours->alive, key))
		json_object_object_add(peer, "gone", json_object_new_boolean(true));
}

void add_neighbours(json_object *peers, uint32_t ifindex)
{
	struct neighbours neighbours = {
		.ifindex	= ifindex,
		.addresses	= json_object_new_object(),
		.alive		= json_object_new_object(),
		.owners		= json_object_new_object(),
	};

	if (json_object_array_length(peers))
		read_neighbours(&neighbours);
	for (size_t i = 0; i < json_object_array_length(peers); i++)
		add_to_peer(json_object_array_get_idx(peers, i), &neighbours);
}
