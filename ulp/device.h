/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IPOR_DEVICE_H
#define _IPOR_DEVICE_H

#include "ulp.h"

/* What the links of a device draw from one budget */
enum ipor_resource {
	IPOR_RES_OUTBOUND,
	IPOR_RES_INBOUND,
	IPOR_RES_DESTS,		/* an address handle each */
	IPOR_NR_RESOURCES,
};

/* An RDMA device and the links on it */
struct ipor_device {
	struct ib_device	*ibdev;
	struct list_head	node;		/* under RTNL */
	struct ib_event_handler	handler;
	struct list_head	links;		/* under ipor_links_lock */
	unsigned int		nr_links;	/* the same; counts muted ones too */
	unsigned int		next_vector;	/* under RTNL */
	atomic_t		used[IPOR_NR_RESOURCES];
	int			port_mtu[];	/* from port 1; 0 if unusable */
};

extern struct list_head ipor_devices;

struct ipor_device *ipor_device_select(struct ipor_config *config,
				       struct netlink_ext_ack *extack);
int ipor_underlay_may_rest_on(struct net_device *netdev, struct netlink_ext_ack *extack);
void ipor_device_add_link(struct ipor_link *link);
void ipor_device_mute_link(struct ipor_link *link);
void ipor_device_put(struct ipor_device *device);
unsigned int ipor_device_allowance(const struct ipor_device *device,
				   enum ipor_resource resource, int budget, int own);

struct net_device *ipor_cma_match(struct ipor_link *link, u32 port, u16 pkey,
				  const union ib_gid *gid,
				  const struct sockaddr *addr);

#endif /* _IPOR_DEVICE_H */
