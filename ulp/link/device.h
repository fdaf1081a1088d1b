/* SPDX-License-Identifier: GPL-2.0 */
/* The RDMA devices that IPoR has been told of. */
#ifndef _IPOR_LINK_DEVICE_H
#define _IPOR_LINK_DEVICE_H

#include "core/port.h"

struct ipor_device {
	struct ib_device	*ibdev;
	struct list_head	node;		/* in ipor_devices */
	struct ib_event_handler	handler;
	struct ipor_budget	budget;
	struct ipor_port	ports[];	/* from port 1 */
};

/* Under RTNL. The core's own list has a lock that must not be taken there. */
extern struct list_head ipor_devices;

#endif /* _IPOR_LINK_DEVICE_H */
