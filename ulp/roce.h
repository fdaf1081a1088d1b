/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IPOR_ROCE_H
#define _IPOR_ROCE_H

#include <rdma/ib_addr.h>

#include "fabric.h"

struct net_device *ipor_roce_find_netdev(struct ib_device *ibdev, u32 port,
					 const struct net_device *netdev,
					 const struct in6_addr *addr);
const struct ib_gid_attr *ipor_roce_get_gid(const struct ipor_link *link,
					    bool usable);
u16 ipor_roce_vlan_id(const struct ipor_link *link, const struct ib_gid_attr *attr);

void ipor_roce_map_group(const struct ipor_link *link, union ib_gid *gid);
void ipor_roce_group_mac(const union ib_gid *gid, u8 *mac);
int ipor_roce_listen(struct ipor_link *link, const union ib_gid *gid);
void ipor_roce_unlisten(struct ipor_link *link, const union ib_gid *gid);

typedef void ipor_routed_fn(int status, struct sockaddr *src,
			    struct rdma_dev_addr *route, void *context);
int ipor_roce_route(const struct ipor_link *link, const struct in6_addr *dest,
		    struct rdma_dev_addr *route, ipor_routed_fn *done, void *context);

/*
 * Make @query's path a RoCE one by finding the next hop's MAC address, then
 * answer the query. Releasing is harmless if resolving failed or never began.
 */
int ipor_roce_resolve(struct ipor_query *query);
void ipor_roce_release(struct ipor_query *query);

#endif /* _IPOR_ROCE_H */
