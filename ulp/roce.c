// SPDX-License-Identifier: GPL-2.0
/* What a RoCE port needs from the IP network under it. */

#include <linux/crc32.h>
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "roce.h"
#include "ulp.h"

#define IPOR_HOP_TIMEOUT_MS	2000
#define IPOR_IPV4_GROUPS	0xef000000	/* 239.0.0.0/8 */

/* RoCE v2 only: unlike v1 it is routable, and every current adapter has it. */
static const struct ib_gid_attr *ipor_roce_gid_at(struct ib_device *ibdev,
						  u32 port, int index,
						  struct net_device **netdev)
{
	const struct ib_gid_attr *attr = rdma_get_gid_attr(ibdev, port, index);

	if (IS_ERR(attr))
		return NULL;

	rcu_read_lock();
	*netdev = rdma_read_gid_attr_ndev_rcu(attr);
	rcu_read_unlock();
	if (!IS_ERR(*netdev) && attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP)
		return attr;

	rdma_put_gid_attr(attr);
	return NULL;
}

/* The first netdev that gives the port a GID, narrowed by the non-NULL ones. */
struct net_device *ipor_roce_find_netdev(struct ib_device *ibdev, u32 port,
					 const struct net_device *netdev,
					 const struct in6_addr *addr)
{
	int i, len = ib_port_immutable_read(ibdev, port)->gid_tbl_len;
	const struct ib_gid_attr *attr;
	struct net_device *owner;
	bool match;

	ASSERT_RTNL();
	for (i = 0; i < len; i++) {
		attr = ipor_roce_gid_at(ibdev, port, i, &owner);
		if (!attr)
			continue;

		match = (!netdev || owner == netdev) &&
			(!addr || ipv6_addr_equal(addr, ipor_gid_addr(&attr->gid)));
		rdma_put_gid_attr(attr);
		if (match && owner->reg_state == NETREG_REGISTERED)
			return owner;
	}
	return NULL;
}

/* A GID can be in the table while its address is tentative, or not assigned. */
static bool ipor_roce_is_usable(struct net_device *underlay,
				const struct in6_addr *addr)
{
	return ipv6_addr_v4mapped(addr) || ipor_has_ipv6_address(underlay, addr);
}

/* Hold the GID that the user chose, or else the underlay's link-local one. */
const struct ib_gid_attr *ipor_roce_get_gid(const struct ipor_link *link,
					    bool usable)
{
	int i, len = ib_port_immutable_read(link->ibdev, link->port)->gid_tbl_len;
	const struct in6_addr *local = &link->config.local, *addr;
	const struct ib_gid_attr *attr;
	struct net_device *owner;
	bool match;

	for (i = 0; i < len; i++) {
		attr = ipor_roce_gid_at(link->ibdev, link->port, i, &owner);
		if (!attr)
			continue;

		addr = ipor_gid_addr(&attr->gid);
		if (ipv6_addr_any(local))
			match = ipv6_addr_type(addr) & IPV6_ADDR_LINKLOCAL;
		else
			match = ipv6_addr_equal(addr, local);
		if (match && owner == link->config.underlay &&
		    (!usable || ipor_roce_is_usable(owner, addr)))
			return attr;
		rdma_put_gid_attr(attr);
	}
	return NULL;
}

/* The VLAN that the port reports for packets to @attr, or 0 */
u16 ipor_roce_vlan_id(const struct ipor_link *link, const struct ib_gid_attr *attr)
{
	u16 vlan_id = rdma_vlan_dev_vlan_id(link->config.underlay);

	/* An adapter sees the tag of a VLAN below the underlay too, and rxe does not. */
	if (link->ibdev->ops.driver_id != RDMA_DRIVER_RXE)
		rdma_read_gid_l2_fields(attr, &vlan_id, NULL);
	return vlan_id < VLAN_N_VID ? vlan_id : 0;
}

/* An MGID is already an IPv6 group. For IPv4, hash it into one. */
void ipor_roce_map_group(const struct ipor_link *link, union ib_gid *gid)
{
	struct in6_addr group;
	u32 crc;

	if (!ipor_link_is_ipv4(link))
		return;

	crc = ~crc32_le(~0, gid->raw, sizeof(gid->raw));
	ipv6_addr_set_v4mapped(htonl(IPOR_IPV4_GROUPS | (crc & IN_CLASSA_HOST)),
			       &group);
	memcpy(gid, &group, sizeof(*gid));
}

void ipor_roce_group_mac(const union ib_gid *gid, u8 *mac)
{
	const struct in6_addr *group = ipor_gid_addr(gid);

	if (ipv6_addr_v4mapped(group))
		ip_eth_mc_map(group->s6_addr32[3], mac);
	else
		ipv6_eth_mc_map(group, mac);
}

/* Attaching a QP tells neither the switches nor, with rxe, the IP stack. */
int ipor_roce_listen(struct ipor_link *link, const union ib_gid *gid)
{
	struct net_device *underlay = link->config.underlay;
	const struct in6_addr *group = ipor_gid_addr(gid);
	struct in_device *in_dev;
	int err = -ENODEV;

	rtnl_lock();
	in_dev = __in_dev_get_rtnl(underlay);
	if (!ipv6_addr_v4mapped(group)) {
		if (ipv6_mod_enabled())
			err = ipv6_dev_mc_inc(underlay, group);
	} else if (in_dev) {
		ip_mc_inc_group(in_dev, group->s6_addr32[3]);
		err = 0;
	}
	rtnl_unlock();
	return err;
}

void ipor_roce_unlisten(struct ipor_link *link, const union ib_gid *gid)
{
	struct net_device *underlay = link->config.underlay;
	const struct in6_addr *group = ipor_gid_addr(gid);
	struct in_device *in_dev;

	rtnl_lock();
	in_dev = __in_dev_get_rtnl(underlay);
	if (!ipv6_addr_v4mapped(group)) {
		if (ipv6_mod_enabled())
			ipv6_dev_mc_dec(underlay, group);
	} else if (in_dev) {
		ip_mc_dec_group(in_dev, group->s6_addr32[3]);
	}
	rtnl_unlock();
}

static void ipor_roce_ignore_route(int status, struct sockaddr *src,
				   struct rdma_dev_addr *route, void *context)
{
}

/* Find the next hop to @dest. rdma_addr_cancel() on @route ends the search. */
int ipor_roce_route(const struct ipor_link *link, const struct in6_addr *dest,
		    struct rdma_dev_addr *route, ipor_routed_fn *done, void *context)
{
	struct sockaddr_in6 src, dst;
	int err;

	rdma_gid2ip((struct sockaddr *)&src, &link->view.gid);
	rdma_gid2ip((struct sockaddr *)&dst, (const union ib_gid *)dest);
	*route = (struct rdma_dev_addr) {
		.net		= &init_net,
		.sgid_attr	= link->view.gid_attr,
	};

	/*
	 * A request solicits the neighbour before it listens, so it misses a quick
	 * answer and sleeps out its timeout. Let a first one do the soliciting.
	 */
	err = rdma_resolve_ip((struct sockaddr *)&src, (struct sockaddr *)&dst, route,
			      IPOR_HOP_TIMEOUT_MS, ipor_roce_ignore_route, true, NULL);
	if (err)
		return err;

	rdma_addr_cancel(route);
	return rdma_resolve_ip((struct sockaddr *)&src, (struct sockaddr *)&dst, route,
			       IPOR_HOP_TIMEOUT_MS, done, true, context);
}

static void ipor_roce_resolved(int status, struct sockaddr *src,
			       struct rdma_dev_addr *addr, void *context)
{
	struct ipor_query *query = context;

	sa_path_set_dmac(&query->path, addr->dst_dev_addr);
	query->path.hop_limit = addr->hoplimit;
	query->path.roce.route_resolved = true;
	ipor_query_done(query, status);
}

int ipor_roce_resolve(struct ipor_query *query)
{
	struct sa_path_rec *path = &query->path;
	struct rdma_dev_addr *hop;
	int err;

	hop = kzalloc(sizeof(*hop), GFP_KERNEL);
	if (!hop)
		return -ENOMEM;

	path->rec_type = SA_PATH_REC_TYPE_ROCE_V2;
	path->pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	err = ipor_roce_route(query->link, ipor_gid_addr(&path->dgid), hop,
			      ipor_roce_resolved, query);
	if (err)
		kfree(hop);
	else
		query->hop = hop;
	return err;
}

void ipor_roce_release(struct ipor_query *query)
{
	if (!query->hop)
		return;

	rdma_addr_cancel(query->hop);
	kfree(query->hop);
	query->hop = NULL;
}
