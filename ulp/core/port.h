/* SPDX-License-Identifier: GPL-2.0 */
/* A port of an RDMA device, and what its links share. */
#ifndef _IPOR_CORE_PORT_H
#define _IPOR_CORE_PORT_H

#include "core/ah.h"
#include "core/budget.h"
#include "core/limits.h"
#include "core/quirks.h"

struct ipor_port {
	/* Constant */
	struct ib_device		*ibdev;
	u32				num;
	int				max_mtu;	/* <= 0: unusable */
	const struct ipor_quirks	*quirks;
	struct ipor_budget		*budget;	/* the device's */

	/* Guards @users. @pd is constant while there are any. */
	struct mutex			users_lock;
	unsigned int			users;
	struct ib_pd			*pd;
	struct ipor_ah_reaper		reaper;

	/* rxe loses an attachment that races with the group's last detach. */
	struct mutex			mcast_lock;

	/* Guards @attr. A RoCE driver takes RTNL inside it. */
	struct mutex			attr_lock;
	struct ib_port_attr		attr;
	atomic_t			attr_is_stale;
};

void ipor_port_init(struct ipor_port *port, struct ib_device *ibdev, u32 num,
		    struct ipor_budget *budget);
int ipor_port_get(struct ipor_port *port, struct netlink_ext_ack *extack);
void ipor_port_put(struct ipor_port *port);
int ipor_port_query(struct ipor_port *port, struct ib_port_attr *attr);

/* In any context: have the next query ask the device. */
static inline void ipor_port_invalidate(struct ipor_port *port)
{
	atomic_set(&port->attr_is_stale, true);
}

#endif /* _IPOR_CORE_PORT_H */
