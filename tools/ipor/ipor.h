/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOR_H
#define IPOR_H

#include <json.h>
#include <libmnl/libmnl.h>

#define HEX_FORMAT	"0x%04x"

/* Returns NULL if @object has no such key. */
static inline const char *string_of(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

struct mnl_socket *netlink_open(int protocol);
/* There is one request at a time, and netlink_ask() overwrites it. */
struct nlmsghdr *netlink_request(uint16_t type, uint16_t flags);
/* Call @take for each answer. Returns 0, or -1 and errno. */
int netlink_ask(struct mnl_socket *socket, const struct nlmsghdr *request, mnl_cb_t take,
		void *context);

/* Give each of a link's @peers its "addresses", and maybe "gone". Exits on any error. */
void add_neighbours(struct json_object *peers, uint32_t ifindex);

/* An array of all links, or of that with @ifindex. Exits on any error. */
struct json_object *query_links(unsigned int ifindex);

void print_link(struct json_object *link);

#endif
