// SPDX-License-Identifier: GPL-2.0
/* A port's shared resources, and its attributes. */

#include <linux/netlink.h>
#include <linux/wait_bit.h>

#include "core/port.h"

/*
 * Without RTNL, when the device appears. A RoCE driver takes RTNL to tell its
 * MTU, and the creator of a link holds RTNL, so the port asks now.
 */
void ipor_port_init(struct ipor_port *port, struct ib_device *ibdev, u32 num,
		    struct ipor_budget *budget)
{
	struct ib_port_attr attr;
	int err;

	port->ibdev = ibdev;
	port->num = num;
	port->quirks = ipor_quirks_find(ibdev);
	port->budget = budget;
	mutex_init(&port->users_lock);
	mutex_init(&port->mcast_lock);
	mutex_init(&port->attr_lock);
	ipor_ah_reaper_init(&port->reaper);

	if (!rdma_cap_ib_sa(ibdev, num) && !rdma_protocol_roce(ibdev, num))
		return;

	err = ib_query_port(ibdev, num, &attr);
	port->max_mtu = err ? err : rdma_mtu_from_attr(ibdev, num, &attr);
}

/* Count a new link. The first allocates what all of them share. */
int ipor_port_get(struct ipor_port *port, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&port->users_lock);
	if (!port->users)
		port->pd = ib_alloc_pd(port->ibdev, 0);
	err = PTR_ERR_OR_ZERO(port->pd);
	if (err) {
		NL_SET_ERR_MSG(extack, "The device gave no protection domain");
	} else {
		port->users++;
		atomic_inc(&port->budget->nr_links);
	}
	mutex_unlock(&port->users_lock);
	return err;
}

/* The port and its device may be freed as soon as this returns. */
void ipor_port_put(struct ipor_port *port)
{
	atomic_t *nr_links = &port->budget->nr_links;

	mutex_lock(&port->users_lock);
	if (!--port->users) {
		ipor_ah_reaper_flush(&port->reaper);
		ib_dealloc_pd(port->pd);
	}
	mutex_unlock(&port->users_lock);

	if (atomic_dec_and_test(nr_links))
		wake_up_var(nr_links);
}

/*
 * Without RTNL: read the port's attributes. That can cost several firmware
 * commands, so the links share one query for each event. No event marks the
 * steps before ACTIVE, nor all changes on RoCE, so those are queried each time.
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
