// SPDX-License-Identifier: GPL-2.0
/* What a RoCE port needs from its underlay, the Ethernet netdev under it. */

#include <linux/rtnetlink.h>
#include <linux/sched/mm.h>
#include <rdma/ib_cache.h>

#include "fabric/roce.h"

#define IPOR_HOP_TIMEOUT_MS	2000

static int ipor_roce_gid_count(const struct ipor_port *port)
{
	return ib_port_immutable_read(port->ibdev, port->num)->gid_tbl_len;
}

/* RoCE v2 only: unlike v1 it is routable, and every current adapter has it. */
static const struct ib_gid_attr *ipor_roce_gid_at(const struct ipor_port *port,
						  int index,
						  struct net_device **netdev)
{
	const struct ib_gid_attr *attr;

	attr = rdma_get_gid_attr(port->ibdev, port->num, index);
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

/* The first netdev that gives @port a GID. NULL is a wildcard. */
struct net_device *ipor_roce_find_netdev(const struct ipor_port *port,
					 const struct net_device *netdev,
					 const struct in6_addr *addr)
{
	const struct ib_gid_attr *attr;
	struct net_device *owner;
	bool match;
	int i;

	ASSERT_RTNL();
	for (i = 0; i < ipor_roce_gid_count(port); i++) {
		attr = ipor_roce_gid_at(port, i, &owner);
		if (!attr)
			continue;

		match = (!netdev || owner == netdev) &&
			(!addr || !memcmp(addr, &attr->gid, sizeof(*addr)));
		rdma_put_gid_attr(attr);
		if (match && owner->reg_state == NETREG_REGISTERED)
			return owner;
	}
	return NULL;
}

/* A GID can be in the table while its address is tentative, or not assigned. */
static bool ipor_roce_is_usable(const struct ipor_binding *binding,
				const struct in6_addr *addr)
{
	return ipv6_addr_v4mapped(addr) ||
	       ipor_has_ipv6_address(binding->config->underlay, addr);
}

static const struct ib_gid_attr *
ipor_roce_get_link_local(const struct ipor_binding *binding, bool usable)
{
	const struct ipor_port *port = binding->ctx->port;
	const struct ib_gid_attr *attr;
	const struct in6_addr *addr;
	struct net_device *owner;
	int i;

	for (i = 0; i < ipor_roce_gid_count(port); i++) {
		attr = ipor_roce_gid_at(port, i, &owner);
		if (!attr)
			continue;

		addr = ipor_gid_addr(&attr->gid);
		if (ipv6_addr_type(addr) & IPV6_ADDR_LINKLOCAL &&
		    owner == binding->config->underlay &&
		    (!usable || ipor_roce_is_usable(binding, addr)))
			return attr;
		rdma_put_gid_attr(attr);
	}
	return NULL;
}

/* Hold the GID that the user chose, or else the underlay's link-local one. */
const struct ib_gid_attr *ipor_roce_get_gid(const struct ipor_binding *binding,
					    bool usable)
{
	const struct ipor_config *config = binding->config;
	const struct ipor_port *port = binding->ctx->port;
	const struct ib_gid_attr *attr;
	union ib_gid gid;

	if (ipv6_addr_any(&config->local))
		return ipor_roce_get_link_local(binding, usable);
	if (usable && !ipor_roce_is_usable(binding, &config->local))
		return NULL;

	memcpy(&gid, &config->local, sizeof(gid));
	attr = rdma_find_gid_by_port(port->ibdev, &gid,
				     IB_GID_TYPE_ROCE_UDP_ENCAP, port->num,
				     config->underlay);
	return IS_ERR(attr) ? NULL : attr;
}

/* The VLAN that completions name for packets to the GID @attr, or 0 */
u16 ipor_roce_vlan_id(const struct ipor_binding *binding,
		      const struct ib_gid_attr *attr)
{
	u16 vlan_id = rdma_vlan_dev_vlan_id(binding->config->underlay);

	if (!binding->ctx->port->quirks->no_lower_vlan)
		rdma_read_gid_l2_fields(attr, &vlan_id, NULL);
	return vlan_id < VLAN_N_VID ? vlan_id : 0;
}

/*
 * What the underlay carries, or 0 if it is down. A VLAN may carry less than the
 * port.
 */
u32 ipor_roce_underlay_mtu(const struct ipor_binding *binding)
{
	const struct net_device *underlay = binding->config->underlay;
	enum ib_mtu mtu = 0;

	/* RTNL also makes us wait until the port's driver has seen a change. */
	rtnl_lock();
	if (netif_running(underlay) && netif_carrier_ok(underlay))
		mtu = iboe_get_mtu(underlay->mtu);
	rtnl_unlock();
	return mtu ? ib_mtu_enum_to_int(mtu) : 0;
}

static void ipor_roce_ignore_route(int status, struct sockaddr *src,
				   struct rdma_dev_addr *route, void *context)
{
}

/* Find the next hop to @dest. rdma_addr_cancel() on @route ends the search. */
int ipor_roce_route(const struct ipor_binding *binding,
		    const struct in6_addr *dest, struct rdma_dev_addr *route,
		    ipor_routed_fn *done, void *context)
{
	struct sockaddr_in6 addrs[2];
	struct sockaddr *src = (void *)&addrs[0], *dst = (void *)&addrs[1];
	unsigned int noio;
	int err;

	rdma_gid2ip(src, &binding->port_info.gid);
	rdma_gid2ip(dst, (const union ib_gid *)dest);
	*route = (struct rdma_dev_addr) {
		.net		= &init_net,
		.sgid_attr	= binding->port_info.gid_attr,
	};

	/* Memory reclaim may be waiting for this path. */
	noio = memalloc_noio_save();
	/*
	 * rdma_resolve_ip() solicits the neighbour before it listens, so it
	 * misses a quick answer and sleeps out its timeout. A first, cancelled
	 * call does the soliciting instead.
	 */
	err = rdma_resolve_ip(src, dst, route, IPOR_HOP_TIMEOUT_MS,
			      ipor_roce_ignore_route, true, NULL);
	if (!err) {
		rdma_addr_cancel(route);
		err = rdma_resolve_ip(src, dst, route, IPOR_HOP_TIMEOUT_MS,
				      done, true, context);
	}
	memalloc_noio_restore(noio);
	return err;
}

static void ipor_roce_resolved(int status, struct sockaddr *src,
			       struct rdma_dev_addr *route, void *context)
{
	struct ipor_query *query = context;

	sa_path_set_dmac(&query->path, route->dst_dev_addr);
	query->path.hop_limit = route->hoplimit;
	query->path.roce.route_resolved = true;
	query->done(query, status);
}

/*
 * Make @query's path a RoCE one by finding the next hop's MAC address, and then
 * answer the query. rdma_addr_cancel() on @route ends the search.
 */
int ipor_roce_resolve(struct ipor_query *query, struct rdma_dev_addr *route)
{
	struct sa_path_rec *path = &query->path;

	path->rec_type = SA_PATH_REC_TYPE_ROCE_V2;
	path->pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	return ipor_roce_route(query->binding, ipor_gid_addr(&path->dgid),
			       route, ipor_roce_resolved, query);
}
