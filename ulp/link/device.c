// SPDX-License-Identifier: GPL-2.0
/* Follows RDMA devices, and passes their events to ports and links. */

#include <linux/rtnetlink.h>
#include <linux/wait_bit.h>

#include "dest/path.h"
#include "link/device.h"
#include "link/link.h"

LIST_HEAD(ipor_devices);
static struct ib_client ipor_client;
static ipor_new_port_fn *ipor_new_port;

/* The worker's events that a port's event stands for, as bits */
static unsigned long ipor_port_events(enum ib_event_type type)
{
	switch (type) {
	case IB_EVENT_DEVICE_FATAL:
	case IB_EVENT_PORT_ERR:
		/* A probe would not do: the port may be back by then. */
		return BIT(IPOR_EVENT_RESTART);
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_SM_CHANGE:
	case IB_EVENT_CLIENT_REREGISTER:
	case IB_EVENT_PKEY_CHANGE:
		return BIT(IPOR_EVENT_PORT) | BIT(IPOR_EVENT_SUBNET);
	case IB_EVENT_GID_CHANGE:
		return BIT(IPOR_EVENT_PORT);
	default:
		return 0;
	}
}

static void ipor_port_event(struct ipor_port *port, unsigned long events)
{
	struct ipor_link *link;
	unsigned int event;

	ipor_port_invalidate(port);
	spin_lock(&ipor_links_lock);
	list_for_each_entry(link, &ipor_links, node)
		if (link->ctx.port == port)
			for_each_set_bit(event, &events, BITS_PER_LONG)
				ipor_wake(&link->ctx, event);
	spin_unlock(&ipor_links_lock);
}

static void ipor_device_event(struct ib_event_handler *handler,
			      struct ib_event *event)
{
	struct ipor_device *device =
		container_of(handler, typeof(*device), handler);
	unsigned long events = ipor_port_events(event->event);
	bool fatal = event->event == IB_EVENT_DEVICE_FATAL;
	u32 num;

	rdma_for_each_port(device->ibdev, num)
		if (events && (fatal || event->element.port_num == num))
			ipor_port_event(&device->ports[num - 1], events);
}

static void ipor_device_offer_port(struct ipor_port *port)
{
	struct ipor_config config = { .port = port, .port_num = port->num };
	int err = ipor_new_port(&config);

	if (err)
		ibdev_warn(port->ibdev, "ipor: no link for port %u: %pe\n",
			   port->num, ERR_PTR(err));
}

static int ipor_device_add(struct ib_device *ibdev)
{
	struct ipor_device *device;
	u32 num;

	if (rdma_cap_ib_switch(ibdev))
		return -EOPNOTSUPP;

	device = kvzalloc(struct_size(device, ports, ibdev->phys_port_cnt),
			  GFP_KERNEL);
	if (!device)
		return -ENOMEM;

	device->ibdev = ibdev;
	rdma_for_each_port(ibdev, num)
		ipor_port_init(&device->ports[num - 1], ibdev, num,
			       &device->budget);

	ib_set_client_data(ibdev, &ipor_client, device);
	INIT_IB_EVENT_HANDLER(&device->handler, ibdev, ipor_device_event);
	ib_register_event_handler(&device->handler);

	rtnl_lock();
	list_add_tail(&device->node, &ipor_devices);
	rdma_for_each_port(ibdev, num)
		if (rdma_protocol_ib(ibdev, num))
			ipor_device_offer_port(&device->ports[num - 1]);
	rtnl_unlock();
	return 0;
}

static void ipor_device_remove(struct ib_device *ibdev, void *data)
{
	struct ipor_device *device = data;

	ib_unregister_event_handler(&device->handler);

	rtnl_lock();
	list_del(&device->node);
	ipor_links_unregister(ibdev, NULL);
	rtnl_unlock();

	/* Another thread may still be destroying an unregistered link. */
	wait_var_event(&device->budget.nr_links,
		       !atomic_read_acquire(&device->budget.nr_links));
	kvfree(device);
}

static struct ib_client ipor_client = {
	.name			= KBUILD_MODNAME,
	.add			= ipor_device_add,
	.remove			= ipor_device_remove,
	.get_net_dev_by_params	= ipor_rdma_cm_find_netdev,
};

/**
 * ipor_ulp_init() - start to follow RDMA devices
 * @new_port: called under RTNL for each InfiniBand port, present or future,
 *	with the options for a link on it
 *
 * Return: 0, or a negative errno.
 */
int ipor_ulp_init(ipor_new_port_fn *new_port)
{
	int err;

	err = ipor_workqueue_create();
	if (err)
		return err;

	err = ipor_paths_init();
	if (err)
		goto destroy_workqueue;

	ipor_new_port = new_port;
	ipor_ib_sa_register();
	err = ipor_underlay_init();
	if (err)
		goto exit_sa;

	err = ib_register_client(&ipor_client);
	if (err)
		goto exit_underlay;
	return 0;

exit_underlay:
	ipor_underlay_exit();
exit_sa:
	ipor_ib_sa_unregister();
	ipor_paths_exit();
destroy_workqueue:
	ipor_workqueue_destroy();
	return err;
}

/**
 * ipor_ulp_exit() - undo ipor_ulp_init(), and destroy every link that remains
 */
void ipor_ulp_exit(void)
{
	ib_unregister_client(&ipor_client);
	ipor_underlay_exit();
	ipor_ib_sa_unregister();
	ipor_paths_exit();
	ipor_workqueue_destroy();
}

/**
 * ipor_ulp_netdev_needs() - find the most that any vendor needs of a netdev
 * @needs: gets it
 *
 * rtnetlink allocates a netdev before it tells us the port.
 *
 * Context: RTNL, held until the link has been created.
 */
void ipor_ulp_netdev_needs(struct ipor_netdev_needs *needs)
{
	struct ipor_netdev_needs port;
	struct ipor_device *device;
	u32 num;

	ASSERT_RTNL();
	*needs = (struct ipor_netdev_needs) { sizeof(struct rdma_netdev) };
	list_for_each_entry(device, &ipor_devices, node) {
		rdma_for_each_port(device->ibdev, num) {
			if (!ipor_ud_vendor_needs(&device->ports[num - 1],
						  &port))
				continue;

			needs->priv_size = max(needs->priv_size,
					       port.priv_size);
			needs->queues = max(needs->queues, port.queues);
		}
	}
}
