// SPDX-License-Identifier: GPL-2.0
/* Follows RDMA devices and RoCE underlays, and passes their events to links. */

#include <linux/rtnetlink.h>
#include <net/addrconf.h>

#include "device.h"
#include "fabric.h"

/* Our own list, because the core's lock must not be taken under RTNL. */
LIST_HEAD(ipor_devices);
/* Links leave their device after RTNL is dropped. Nests inside RTNL. */
static DEFINE_SPINLOCK(ipor_links_lock);
static DECLARE_WAIT_QUEUE_HEAD(ipor_links_gone);
static struct ib_client ipor_client;

void ipor_device_add_link(struct ipor_link *link)
{
	spin_lock(&ipor_links_lock);
	list_add_tail(&link->device_node, &link->device->links);
	WRITE_ONCE(link->device->nr_links, link->device->nr_links + 1);
	spin_unlock(&ipor_links_lock);
}

/* No event reaches @link after this. */
void ipor_device_mute_link(struct ipor_link *link)
{
	spin_lock(&ipor_links_lock);
	list_del(&link->device_node);
	spin_unlock(&ipor_links_lock);
}

/* A link has released all that it had of @device. */
void ipor_device_put(struct ipor_device *device)
{
	spin_lock(&ipor_links_lock);
	WRITE_ONCE(device->nr_links, device->nr_links - 1);
	spin_unlock(&ipor_links_lock);
	wake_up(&ipor_links_gone);
}

/*
 * How many a link that has @own may have: what the others leave of @budget, but at
 * least half an equal share, so that no link can starve another.
 */
unsigned int ipor_device_allowance(const struct ipor_device *device,
				   enum ipor_resource resource, int budget, int own)
{
	int others = max(atomic_read(&device->used[resource]) - own, 0);

	return max_t(int, budget - others, budget / (2 * READ_ONCE(device->nr_links)));
}

static bool ipor_device_is_unused(struct ipor_device *device)
{
	bool unused;

	spin_lock(&ipor_links_lock);
	unused = !device->nr_links;
	spin_unlock(&ipor_links_lock);
	return unused;
}

static void ipor_link_port_event(struct ipor_link *link, enum ib_event_type type)
{
	switch (type) {
	case IB_EVENT_PORT_ERR:
		/* The port may be back before the worker looks. */
		ipor_wake(link, IPOR_EVENT_RESTART);
		break;
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_SM_CHANGE:
	case IB_EVENT_CLIENT_REREGISTER:
	case IB_EVENT_PKEY_CHANGE:
		ipor_wake(link, IPOR_EVENT_SUBNET);
		fallthrough;
	case IB_EVENT_GID_CHANGE:
		ipor_wake(link, IPOR_EVENT_PORT);
		break;
	default:
		break;
	}
}

static void ipor_device_event(struct ib_event_handler *handler,
			      struct ib_event *event)
{
	struct ipor_device *device = container_of(handler, typeof(*device), handler);
	struct ipor_link *link;

	spin_lock(&ipor_links_lock);
	list_for_each_entry(link, &device->links, device_node) {
		if (event->event == IB_EVENT_DEVICE_FATAL)
			ipor_wake(link, IPOR_EVENT_RESTART);
		else if (event->element.port_num == link->port)
			ipor_link_port_event(link, event->event);
	}
	spin_unlock(&ipor_links_lock);
}

/*
 * Unregister the links of @device: all, or those over @underlay. A link that is
 * still registered stays on the list for as long as we hold RTNL.
 */
static void ipor_device_unregister_links(struct ipor_device *device,
					 const struct net_device *underlay)
{
	struct ipor_link *link;
	LIST_HEAD(doomed);

	ASSERT_RTNL();
	spin_lock(&ipor_links_lock);
	list_for_each_entry(link, &device->links, device_node)
		if (link->dev->reg_state == NETREG_REGISTERED &&
		    (!underlay || link->config.underlay == underlay))
			unregister_netdevice_queue(link->dev, &doomed);
	spin_unlock(&ipor_links_lock);
	unregister_netdevice_many(&doomed);
}

/* Returns whether any link runs over @netdev. */
static bool ipor_underlay_wake(const struct net_device *netdev, enum ipor_event event)
{
	struct ipor_device *device;
	struct ipor_link *link;
	bool found = false;

	ASSERT_RTNL();
	spin_lock(&ipor_links_lock);
	list_for_each_entry(device, &ipor_devices, node)
		list_for_each_entry(link, &device->links, device_node)
			if (link->config.underlay == netdev) {
				ipor_wake(link, event);
				found = true;
			}
	spin_unlock(&ipor_links_lock);
	return found;
}

static bool ipor_is_at_or_under(struct net_device *lower, struct net_device *upper)
{
	return lower == upper || netdev_has_upper_dev(lower, upper);
}

static bool ipor_link_is_under(const struct ipor_link *link, struct net_device *netdev)
{
	return ipor_is_at_or_under(link->dev, netdev);
}

static bool ipor_link_is_over(const struct ipor_link *link, struct net_device *netdev)
{
	return ipor_is_at_or_under(netdev, link->config.underlay);
}

static bool ipor_any_roce_link(bool (*is)(const struct ipor_link *, struct net_device *),
			       struct net_device *netdev)
{
	struct ipor_device *device;
	struct ipor_link *link;
	bool found = false;

	ASSERT_RTNL();
	spin_lock(&ipor_links_lock);
	list_for_each_entry(device, &ipor_devices, node)
		list_for_each_entry(link, &device->links, device_node)
			found = found || (ipor_link_is_roce(link) && is(link, netdev));
	spin_unlock(&ipor_links_lock);
	return found;
}

/*
 * No RoCE link may lie under an underlay, which rules out loops and bounds the
 * depth. netdev_upper_dev_link() would do that too, but ib_core then makes GIDs of
 * the link's addresses, and can keep their references to it for ever.
 */
int ipor_underlay_may_rest_on(struct net_device *netdev, struct netlink_ext_ack *extack)
{
	if (!ipor_any_roce_link(ipor_link_is_under, netdev))
		return 0;

	NL_SET_ERR_MSG(extack, "An IPoR link's underlay cannot run over an IPoR link on RoCE");
	return -EBUSY;
}

static int ipor_underlay_check_stacking(const struct netdev_notifier_changeupper_info *info)
{
	if (!info->linking || !ipor_any_roce_link(ipor_link_is_over, info->upper_dev))
		return 0;
	return ipor_underlay_may_rest_on(info->info.dev, info->info.extack);
}

static int ipor_underlay_event(struct notifier_block *block, unsigned long event,
			       void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct ipor_device *device;

	switch (event) {
	case NETDEV_PRECHANGEUPPER:
		return notifier_from_errno(ipor_underlay_check_stacking(info));
	case NETDEV_PRE_TYPE_CHANGE:
		/* A bond is taking an InfiniBand slave, but an underlay must stay Ethernet. */
		return ipor_underlay_wake(netdev, IPOR_EVENT_PORT) ? NOTIFY_BAD : NOTIFY_DONE;
	case NETDEV_UNREGISTER:
		/* Not if it is only moving to another namespace */
		if (netdev->reg_state == NETREG_UNREGISTERING)
			list_for_each_entry(device, &ipor_devices, node)
				ipor_device_unregister_links(device, netdev);
		break;
	case NETDEV_GOING_DOWN:
		ipor_underlay_wake(netdev, IPOR_EVENT_RESTART);
		break;
	case NETDEV_UP:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEMTU:
		ipor_underlay_wake(netdev, IPOR_EVENT_PORT);
		break;
	}
	return NOTIFY_DONE;
}

/* The port's default GID outlives its address, so no GID event tells us. */
static int ipor_address_event(struct notifier_block *block, unsigned long event,
			      void *info)
{
	const struct inet6_ifaddr *addr = info;

	if (event == NETDEV_DOWN)
		ipor_underlay_wake(addr->idev->dev, IPOR_EVENT_PORT);
	return NOTIFY_DONE;
}

static struct notifier_block ipor_underlay_notifier = {
	.notifier_call = ipor_underlay_event,
};

static struct notifier_block ipor_address_notifier = {
	.notifier_call = ipor_address_event,
};

/* Ask now: a RoCE driver takes RTNL to answer, which a new link's creator holds. */
static int ipor_device_query_mtu(struct ib_device *ibdev, u32 port)
{
	struct ib_port_attr attr;

	if (!rdma_cap_ib_sa(ibdev, port) && !rdma_protocol_roce(ibdev, port))
		return 0;
	return ib_query_port(ibdev, port, &attr) ?:
	       rdma_mtu_from_attr(ibdev, port, &attr);
}

static void ipor_device_offer_port(struct ipor_device *device, u32 port)
{
	struct ipor_config config = { .known_device = device, .port = port };
	int err = ipor_netdev_offer_port(&config);

	if (err)
		ibdev_warn(device->ibdev, "ipor: no link for port %u: %pe\n", port, ERR_PTR(err));
}

static int ipor_device_add(struct ib_device *ibdev)
{
	struct ipor_device *device;
	u32 port;

	if (rdma_cap_ib_switch(ibdev))
		return -EOPNOTSUPP;

	device = kzalloc(struct_size(device, port_mtu, ibdev->phys_port_cnt),
			 GFP_KERNEL);
	if (!device)
		return -ENOMEM;

	device->ibdev = ibdev;
	INIT_LIST_HEAD(&device->links);
	rdma_for_each_port(ibdev, port)
		device->port_mtu[port - 1] = ipor_device_query_mtu(ibdev, port);

	ib_set_client_data(ibdev, &ipor_client, device);
	INIT_IB_EVENT_HANDLER(&device->handler, ibdev, ipor_device_event);
	ib_register_event_handler(&device->handler);

	rtnl_lock();
	list_add_tail(&device->node, &ipor_devices);
	rdma_for_each_port(ibdev, port)
		if (rdma_protocol_ib(ibdev, port))
			ipor_device_offer_port(device, port);
	rtnl_unlock();
	return 0;
}

static void ipor_device_remove(struct ib_device *ibdev, void *data)
{
	struct ipor_device *device = data;

	ib_unregister_event_handler(&device->handler);

	rtnl_lock();
	list_del(&device->node);
	ipor_device_unregister_links(device, NULL);
	rtnl_unlock();

	/* Another thread may still be destroying a link that it unregistered. */
	wait_event(ipor_links_gone, ipor_device_is_unused(device));
	kfree(device);
}

static struct net_device *ipor_device_get_netdev(struct ib_device *ibdev, u32 port,
						 u16 pkey, const union ib_gid *gid,
						 const struct sockaddr *addr,
						 void *data)
{
	struct ipor_device *device = data;
	struct net_device *netdev = NULL;
	struct ipor_link *link;

	spin_lock(&ipor_links_lock);
	list_for_each_entry(link, &device->links, device_node) {
		netdev = ipor_cma_match(link, port, pkey, gid, addr);
		if (netdev)
			break;
	}
	spin_unlock(&ipor_links_lock);
	return netdev;
}

static struct ib_client ipor_client = {
	.name			= KBUILD_MODNAME,
	.add			= ipor_device_add,
	.remove			= ipor_device_remove,
	.get_net_dev_by_params	= ipor_device_get_netdev,
};

int ipor_ulp_init(void)
{
	int err;

	err = ipor_worker_module_init();
	if (err)
		return err;

	ipor_fabric_sa_init();
	err = register_netdevice_notifier(&ipor_underlay_notifier);
	if (err)
		goto exit_sa;

	err = register_inet6addr_notifier(&ipor_address_notifier);
	if (err)
		goto unregister_notifier;

	err = ib_register_client(&ipor_client);
	if (err)
		goto unregister_address_notifier;
	return 0;

unregister_address_notifier:
	unregister_inet6addr_notifier(&ipor_address_notifier);
unregister_notifier:
	unregister_netdevice_notifier(&ipor_underlay_notifier);
exit_sa:
	ipor_fabric_sa_exit();
	ipor_worker_module_exit();
	return err;
}

void ipor_ulp_exit(void)
{
	ib_unregister_client(&ipor_client);
	unregister_inet6addr_notifier(&ipor_address_notifier);
	unregister_netdevice_notifier(&ipor_underlay_notifier);
	ipor_fabric_sa_exit();
	ipor_worker_module_exit();
}
