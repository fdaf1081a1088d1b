// SPDX-License-Identifier: GPL-2.0
/* Chooses a link's fabric, and binds it to its port and broadcast group. */

#include <rdma/ib_cache.h>

#include "fabric/roce.h"

/* Under RTNL: is @port a RoCE port to which @underlay gives a GID? */
bool ipor_binding_fits_port(const struct ipor_port *port,
			    const struct net_device *underlay)
{
	return rdma_protocol_roce(port->ibdev, port->num) &&
	       ipor_roce_find_netdev(port, underlay, NULL);
}

/* Under RTNL: check a new link's options, and find its underlay. */
int ipor_binding_check_config(struct ipor_config *config,
			      struct netlink_ext_ack *extack)
{
	bool has_class = config->tclass || config->sl;
	bool ipv4 = ipv6_addr_v4mapped(&config->local);
	bool has_sa = !ipv6_addr_any(&config->sa);
	const struct ipor_port *port = config->port;

	if (!rdma_protocol_roce(port->ibdev, port->num)) {
		if (ipv6_addr_any(&config->local) && !has_sa && !has_class)
			return 0;
		NL_SET_ERR_MSG(extack,
			       "local, sa, tclass and sl apply to RoCE ports only");
		return -EINVAL;
	}

	if (has_sa && has_class) {
		NL_SET_ERR_MSG(extack,
			       "With sa, tclass and sl come from ipor-sa's domain");
		return -EINVAL;
	}

	if (has_sa && (ipv4 || ipv6_addr_v4mapped(&config->sa))) {
		NL_SET_ERR_MSG(extack,
			       "sa needs IPv6 GIDs: the kernel drops SA replies that arrive over IPv4");
		return -EAFNOSUPPORT;
	}

	if (!ipv4 && !ipv6_mod_enabled()) {
		NL_SET_ERR_MSG(extack,
			       "IPv6 is disabled, so local must name an IPv4 address");
		return -EAFNOSUPPORT;
	}

	/* If no netdev has the address yet, expect it on the port's own. */
	if (!config->underlay)
		config->underlay =
			ipor_roce_find_netdev(port, NULL, &config->local) ?:
			ipor_roce_find_netdev(port, NULL, NULL);
	if (!config->underlay) {
		NL_SET_ERR_MSG(extack, "The port has no RoCE v2 GID");
		return -EADDRNOTAVAIL;
	}
	return 0;
}

/* Choose the fabric. @config has been checked, and outlasts @binding. */
void ipor_binding_init(struct ipor_binding *binding, struct ipor_ctx *ctx,
		       const struct ipor_config *config)
{
	binding->ctx = ctx;
	binding->config = config;
	binding->alias_guid = config->guid;
	if (!ipor_is_roce(binding))
		binding->fabric = &ipor_fabric_ib_sa;
	else if (ipv6_addr_any(&config->sa))
		binding->fabric = &ipor_fabric_local;
	else
		binding->fabric = &ipor_fabric_ipor_sa;
}

/* Under RTNL: bind to @guid from now on. The port's own ends an alias. */
void ipor_binding_set_guid(struct ipor_binding *binding, __be64 guid)
{
	const struct ipor_port *port = binding->ctx->port;
	union ib_gid first;

	if (!rdma_query_gid(port->ibdev, port->num, 0, &first) &&
	    guid == first.global.interface_id)
		guid = 0;
	WRITE_ONCE(binding->alias_guid, guid);
}

/*
 * In the worker: bind a link to its port, so that it can join groups. @info is
 * from ipor_port_info_probe(), and the binding releases it, also on failure.
 */
int ipor_binding_open(struct ipor_binding *binding, struct ipor_port_info *info)
{
	struct ipor_addr broadcast;

	binding->port_info = *info;
	ipor_addr_set_broadcast(&broadcast, info->pkey);
	binding->broadcast_gid = ipor_mcast_map(binding, &broadcast.gid, 0).gid;
	if (!binding->fabric->open)
		return 0;

	binding->fabric_priv = binding->fabric->open(binding);
	if (IS_ERR(binding->fabric_priv))
		ipor_port_info_release(&binding->port_info);
	return PTR_ERR_OR_ZERO(binding->fabric_priv);
}

/* In the worker, after the last join and query has ended */
void ipor_binding_close(struct ipor_binding *binding)
{
	if (binding->fabric->close)
		binding->fabric->close(binding);
	ipor_port_info_release(&binding->port_info);
}

/**
 * ipor_binding_set_record() - take the link's parameters from its broadcast
 *	group
 * @binding: the link's binding
 * @record: the group's record
 * @max_ud_mtu: the most that UD can send
 *
 * Context: The worker, while the link is not live.
 * Return: 0, or -EMSGSIZE if the port cannot carry the group's MTU.
 */
int ipor_binding_set_record(struct ipor_binding *binding,
			    const struct ib_sa_mcmember_rec *record,
			    u32 max_ud_mtu)
{
	const struct ipor_port *port = binding->ctx->port;
	int mtu;

	mtu = ipor_limits_record_mtu(port->ibdev, port->num, record->mtu,
				     binding->port_info.mtu);
	if (mtu < 0)
		return mtu;

	binding->record = *record;
	binding->group_mtu = mtu;
	WRITE_ONCE(binding->ud_mtu, min_t(u32, mtu, max_ud_mtu));
	return 0;
}

/* If the group has other parameters than those in use, the link restarts. */
bool ipor_binding_has_record(const struct ipor_binding *binding,
			     const struct ib_sa_mcmember_rec *record)
{
	const struct ib_sa_mcmember_rec *old = &binding->record;

	return old->qkey == record->qkey && old->mtu == record->mtu &&
	       old->rate == record->rate && old->sl == record->sl &&
	       old->traffic_class == record->traffic_class &&
	       old->flow_label == record->flow_label &&
	       old->hop_limit == record->hop_limit;
}
