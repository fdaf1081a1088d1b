// SPDX-License-Identifier: GPL-2.0
/* Passes the settings of SR-IOV's virtual functions on to a link's adapter. */

#include "link/link.h"

/**
 * ipor_link_get_vf() - read a virtual function's settings
 * @link: the link
 * @vf: the function's number
 * @info: gets them
 *
 * Return: 0, or the adapter's negative errno.
 */
int ipor_link_get_vf(const struct ipor_link *link, int vf,
		     struct ifla_vf_info *info)
{
	return ib_get_vf_config(link->ctx.ibdev, vf, link->ctx.port->num, info);
}

/**
 * ipor_link_get_vf_stats() - read a virtual function's counters
 * @link: the link
 * @vf: the function's number
 * @stats: gets them
 *
 * Return: 0, or the adapter's negative errno.
 */
int ipor_link_get_vf_stats(const struct ipor_link *link, int vf,
			   struct ifla_vf_stats *stats)
{
	return ib_get_vf_stats(link->ctx.ibdev, vf, link->ctx.port->num, stats);
}

/**
 * ipor_link_get_vf_guids() - read a virtual function's GUIDs
 * @link: the link
 * @vf: the function's number
 * @node: gets the node's
 * @port: gets the port's
 *
 * Return: 0, or the adapter's negative errno.
 */
int ipor_link_get_vf_guids(const struct ipor_link *link, int vf,
			   struct ifla_vf_guid *node, struct ifla_vf_guid *port)
{
	return ib_get_vf_guid(link->ctx.ibdev, vf, link->ctx.port->num, node,
			      port);
}

/**
 * ipor_link_set_vf_guid() - set one of a virtual function's GUIDs
 * @link: the link
 * @vf: the function's number
 * @guid: the GUID
 * @type: %IFLA_VF_IB_NODE_GUID or %IFLA_VF_IB_PORT_GUID
 *
 * Return: 0, or the adapter's negative errno.
 */
int ipor_link_set_vf_guid(struct ipor_link *link, int vf, u64 guid, int type)
{
	return ib_set_vf_guid(link->ctx.ibdev, vf, link->ctx.port->num, guid,
			      type);
}

/**
 * ipor_link_set_vf_state() - set the policy for a virtual function's port
 * @link: the link
 * @vf: the function's number
 * @state: one of IFLA_VF_LINK_STATE_*
 *
 * Return: 0, or the adapter's negative errno.
 */
int ipor_link_set_vf_state(struct ipor_link *link, int vf, int state)
{
	return ib_set_vf_link_state(link->ctx.ibdev, vf, link->ctx.port->num,
				    state);
}
