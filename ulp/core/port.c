// SPDX-License-Identifier: GPL-2.0
/* A port's shared resources, and its attributes. */

#include <linux/netlink.h>

#include "core/port.h"

/**
 * ipor_port_init() - set a port up when its device appears
 * @port: the port
 * @ibdev: the device
 * @num: the port's number
 * @budget: the device's budget
 *
 * A RoCE driver takes RTNL to tell its MTU, and the creator of a link holds
 * RTNL. So the port asks now.
 *
 * Context: Process context, without RTNL.
 */
void ipor_port_init(struct ipor_port *port, struct ib_device *ibdev, u32 num,
		    struct ipor_budget *budget)
{
	struct ib_port_attr attr;

	port->ibdev = ibdev;
	port->num = num;
	port->quirks = ipor_quirks_find(ibdev);
	port->budget = budget;
	mutex_init(&port->users_lock);
	mutex_init(&port->attr_lock);
	ipor_ah_reaper_init(&port->reaper);

	if (rdma_cap_ib_sa(ibdev, num) || rdma_protocol_roce(ibdev, num))
		port->max_mtu = ib_query_port(ibdev, num, &attr) ?:
				rdma_mtu_from_attr(ibdev, num, &attr);
}

static int ipor_port_open(struct ipor_port *port,
			  struct netlink_ext_ack *extack)
{
	int err;

	err = ipor_path_table_init(&port->paths);
	if (err)
		return err;

	port->pd = ib_alloc_pd(port->ibdev, 0);
	if (IS_ERR(port->pd)) {
		NL_SET_ERR_MSG(extack, "The device gave no protection domain");
		ipor_path_table_exit(&port->paths);
	}
	return PTR_ERR_OR_ZERO(port->pd);
}

/**
 * ipor_port_get() - start to use a port
 * @port: the port
 * @extack: gets the reason for a failure
 *
 * The first user allocates what all of them share.
 *
 * Return: 0, or a negative errno.
 */
int ipor_port_get(struct ipor_port *port, struct netlink_ext_ack *extack)
{
	int err = 0;

	mutex_lock(&port->users_lock);
	if (!port->users)
		err = ipor_port_open(port, extack);
	if (!err)
		port->users++;
	mutex_unlock(&port->users_lock);

	if (!err)
		ipor_budget_add_link(port->budget);
	return err;
}

/**
 * ipor_port_put() - undo ipor_port_get()
 * @port: the port
 *
 * The port may be freed as soon as this returns.
 */
void ipor_port_put(struct ipor_port *port)
{
	mutex_lock(&port->users_lock);
	if (!--port->users) {
		ipor_ah_reaper_flush(&port->reaper);
		ib_dealloc_pd(port->pd);
		ipor_path_table_exit(&port->paths);
	}
	mutex_unlock(&port->users_lock);
	ipor_budget_remove_link(port->budget);
}

/**
 * ipor_port_query() - read a port's attributes
 * @port: the port
 * @attr: gets them
 *
 * A query can cost several firmware commands, so the links share one for each
 * event. No event marks the steps before ACTIVE, nor all changes on RoCE, so
 * those are queried each time.
 *
 * Context: Process context, without RTNL.
 * Return: 0, or a negative errno.
 */
int ipor_port_query(struct ipor_port *port, struct ib_port_attr *attr)
{
	int err = 0;

	mutex_lock(&port->attr_lock);
	if (atomic_xchg(&port->attr_is_stale, false) ||
	    port->attr.state != IB_PORT_ACTIVE ||
	    rdma_protocol_roce(port->ibdev, port->num))
		err = ib_query_port(port->ibdev, port->num, &port->attr);
	if (err)
		port->attr.state = IB_PORT_NOP;
	*attr = port->attr;
	mutex_unlock(&port->attr_lock);
	return err;
}

/**
 * ipor_port_invalidate() - make a port's links query it and their paths anew
 * @port: the port
 *
 * Context: Any.
 */
void ipor_port_invalidate(struct ipor_port *port)
{
	atomic_set(&port->attr_is_stale, true);
	ipor_path_table_invalidate(&port->paths);
}
