// SPDX-License-Identifier: GPL-2.0
/*
 * Follows RDMA devices, passes their events to ports and links, and chooses
 * the port for a new link.
 */

#include <linux/nsproxy.h>
#include <linux/rtnetlink.h>
#include <linux/wait_bit.h>

#include "dest/path.h"
#include "link/link.h"

struct ipor_device {
	struct ib_device	*ibdev;
	struct list_head	node;		/* in ipor_devices */
	struct ib_event_handler	handler;
	struct ipor_budget	budget;
	struct ipor_ud_device	ud;
	struct ipor_port	ports[];	/* from port 1 */
};

/* Under RTNL. The core's own list has a lock that must not be taken there. */
static LIST_HEAD(ipor_devices);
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

static void ipor_device_offer_ports(struct ipor_device *device)
{
	struct ipor_config config = { .dropin = true };
	u32 num;
	int err;

	rdma_for_each_port(device->ibdev, num) {
		if (!ipor_new_port || !rdma_protocol_ib(device->ibdev, num))
			continue;

		config.port = &device->ports[num - 1];
		config.port_num = num;
		err = ipor_new_port(&config);
		if (err)
			ibdev_warn(device->ibdev,
				   "ipor: no link for port %u: %pe\n", num,
				   ERR_PTR(err));
	}
}

/* Tell @new_port of the present ports and of later ones. NULL ends that. */
void ipor_ulp_follow_ports(ipor_new_port_fn *new_port)
{
	struct ipor_device *device;

	ASSERT_RTNL();
	ipor_new_port = new_port;
	list_for_each_entry(device, &ipor_devices, node)
		ipor_device_offer_ports(device);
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
	ipor_device_offer_ports(device);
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

/* Start to follow RDMA devices. */
int ipor_ulp_init(void)
{
	int err;

	err = ipor_workqueue_create();
	if (err)
		return err;

	err = ipor_paths_init();
	if (err)
		goto destroy_workqueue;

	ipor_ib_sa_register();
	err = ipor_underlay_init();
	if (err)
		goto exit_sa;

	err = ipor_announce_init();
	if (err)
		goto exit_underlay;

	err = ib_register_client(&ipor_client);
	if (err)
		goto exit_announce;
	return 0;

exit_announce:
	ipor_announce_exit();
exit_underlay:
	ipor_underlay_exit();
exit_sa:
	ipor_ib_sa_unregister();
	ipor_paths_exit();
destroy_workqueue:
	ipor_workqueue_destroy();
	return err;
}

/* This also destroys every link that remains. */
void ipor_ulp_exit(void)
{
	ib_unregister_client(&ipor_client);
	ipor_announce_exit();
	ipor_underlay_exit();
	ipor_ib_sa_unregister();
	ipor_paths_exit();
	ipor_workqueue_destroy();
	/* Destinations are freed by a callback in this module. */
	rcu_barrier();
}

/*
 * Find the most that any port needs of a netdev, since rtnetlink allocates one
 * before it tells us the port. RTNL is held until the link has been created.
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
			if (!ipor_ud_netdev_needs(&device->ports[num - 1],
						  &port))
				continue;

			needs->priv_size = max(needs->priv_size,
					       port.priv_size);
			needs->queues = max(needs->queues, port.queues);
		}
	}
}

/* On success this also fills in the port's number. */
static bool ipor_device_has_underlay(struct ipor_device *device,
				     struct ipor_config *config)
{
	u32 num;

	rdma_for_each_port(device->ibdev, num) {
		if ((!config->port_num || config->port_num == num) &&
		    ipor_binding_fits_port(&device->ports[num - 1],
					   config->underlay)) {
			config->port_num = num;
			return true;
		}
	}
	return false;
}

static struct ipor_device *ipor_find_device(struct ipor_config *config)
{
	struct net *net = current->nsproxy->net_ns;
	struct ipor_device *device;

	list_for_each_entry(device, &ipor_devices, node) {
		if (config->device[0] &&
		    strcmp(config->device, dev_name(&device->ibdev->dev)))
			continue;
		if (rdma_dev_access_netns(device->ibdev, net) &&
		    (!config->underlay ||
		     ipor_device_has_underlay(device, config)))
			return device;
	}
	return NULL;
}

static int ipor_find_port(struct ipor_config *config,
			  struct netlink_ext_ack *extack)
{
	struct ipor_device *device = ipor_find_device(config);

	if (!device) {
		if (config->underlay)
			NL_SET_ERR_MSG(extack,
				       "The netdev has no matching RoCE v2 RDMA port");
		else
			NL_SET_ERR_MSG(extack, "No such RDMA device");
		return -ENODEV;
	}

	config->port_num = config->port_num ?: 1;
	if (config->port_num > device->ibdev->phys_port_cnt) {
		NL_SET_ERR_MSG(extack, "The RDMA device has no such port");
		return -ENODEV;
	}
	config->port = &device->ports[config->port_num - 1];
	return 0;
}

static int ipor_check_port(const struct ipor_port *port,
			   struct netlink_ext_ack *extack)
{
	if (port->max_mtu <= 0)
		NL_SET_ERR_MSG(extack,
			       "The port is not InfiniBand, Omni-Path or RoCE");
	else if (!port->ibdev->ops.attach_mcast)
		NL_SET_ERR_MSG(extack,
			       "The RDMA device cannot receive multicast");
	/* The QP in a link's address must keep its number across restarts. */
	else if (port->quirks->no_qp_reuse)
		NL_SET_ERR_MSG(extack,
			       "The RDMA device cannot reuse a queue pair");
	else
		return 0;
	return -EOPNOTSUPP;
}

/* Find the port that @config means, and fill in its port and underlay. */
int ipor_select_port(struct ipor_config *config, struct netlink_ext_ack *extack)
{
	int err;

	ASSERT_RTNL();
	err = config->port ? 0 : ipor_find_port(config, extack);
	if (err)
		return err;

	err = ipor_check_port(config->port, extack);
	if (err)
		return err;

	err = ipor_binding_check_config(config, extack);
	if (err || !config->underlay)
		return err;
	return ipor_underlay_check_lower(config->underlay, extack);
}

struct ipor_ud_device *ipor_port_ud_device(const struct ipor_port *port)
{
	struct ipor_device *device;

	device = ib_get_client_data(port->ibdev, &ipor_client);
	return &device->ud;
}
