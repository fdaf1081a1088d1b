// SPDX-License-Identifier: GPL-2.0
/* Chooses a link's fabric, and binds it to its port and broadcast group. */

#include <rdma/ib_cache.h>

#include "fabric/roce.h"

/**
 * ipor_binding_fits_port() - test whether a port is the RoCE port of a netdev
 * @port: the port
 * @underlay: the netdev
 *
 * Context: RTNL.
 * Return: true if the netdev gives the port a GID.
 */
bool ipor_binding_fits_port(const struct ipor_port *port,
			    const struct net_device *underlay)
{
	return rdma_protocol_roce(port->ibdev, port->num) &&
	       ipor_roce_find_netdev(port, underlay, NULL);
}

/**
 * ipor_binding_check_config() - check a new link's options, and find its
 *	underlay
 * @config: with its port chosen
 * @extack: gets the reason for a failure
 *
 * Context: RTNL.
 * Return: 0, or a negative errno.
 */
int ipor_binding_check_config(struct ipor_config *config,
			      struct netlink_ext_ack *extack)
{
	bool ipv4 = ipv6_addr_v4mapped(&config->local);
	const struct ipor_port *port = config->port;

	if (!rdma_protocol_roce(port->ibdev, port->num)) {
		if (ipv6_addr_any(&config->local) && ipv6_addr_any(&config->sa))
			return 0;
		NL_SET_ERR_MSG(extack, "local and sa apply to RoCE ports only");
		return -EINVAL;
	}

	if (!ipv6_addr_any(&config->sa) &&
	    (ipv4 || ipv6_addr_v4mapped(&config->sa))) {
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

/**
 * ipor_binding_init() - choose a link's fabric
 * @binding: the link's binding
 * @ctx: the link's context
 * @config: checked, and valid for as long as @binding
 */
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

/**
 * ipor_binding_set_guid() - choose the GUID that a link binds to from now on
 * @binding: the link's binding
 * @guid: the GUID. The port's own makes the link follow that again.
 *
 * Context: RTNL.
 */
void ipor_binding_set_guid(struct ipor_binding *binding, __be64 guid)
{
	const struct ipor_port *port = binding->ctx->port;
	union ib_gid first;

	if (!rdma_query_gid(port->ibdev, port->num, 0, &first) &&
	    guid == first.global.interface_id)
		guid = 0;
	WRITE_ONCE(binding->alias_guid, guid);
}

/**
 * ipor_binding_open() - bind a link to its port, so that it can join groups
 * @binding: the link's binding
 * @info: from ipor_port_info_probe(); the binding releases it, also on failure
 *
 * Context: The worker.
 * Return: 0, or a negative errno.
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

/**
 * ipor_binding_close() - undo ipor_binding_open(), after the last join and
 *	query
 * @binding: the link's binding
 *
 * Context: The worker.
 */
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

/**
 * ipor_binding_has_record() - test whether a record has the parameters in use
 * @binding: the link's binding
 * @record: the group's record
 *
 * Return: false if the link must restart to use it.
 */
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
