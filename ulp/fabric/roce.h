/* SPDX-License-Identifier: GPL-2.0 */
/* RoCE's GIDs and routes. Only fabric/ includes this. */
#ifndef _IPOR_FABRIC_ROCE_H
#define _IPOR_FABRIC_ROCE_H

#include <rdma/ib_addr.h>

#include "fabric/binding.h"

typedef void ipor_routed_fn(int status, struct sockaddr *src,
			    struct rdma_dev_addr *route, void *context);

static inline bool ipor_is_roce(const struct ipor_binding *binding)
{
	return binding->config->underlay;
}

struct net_device *ipor_roce_find_netdev(const struct ipor_port *port,
					 const struct net_device *netdev,
					 const struct in6_addr *addr);
const struct ib_gid_attr *ipor_roce_get_gid(const struct ipor_binding *binding,
					    bool usable);
u16 ipor_roce_vlan_id(const struct ipor_binding *binding,
		      const struct ib_gid_attr *attr);
u32 ipor_roce_underlay_mtu(const struct ipor_binding *binding);
int ipor_roce_route(const struct ipor_binding *binding,
		    const struct in6_addr *dest, struct rdma_dev_addr *route,
		    ipor_routed_fn *done, void *context);
int ipor_roce_resolve(struct ipor_query *query, struct rdma_dev_addr *route);

#endif /* _IPOR_FABRIC_ROCE_H */
