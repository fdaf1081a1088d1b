// SPDX-License-Identifier: GPL-2.0
/* Creates and destroys links, and takes net/'s requests for the worker. */

#include <linux/rtnetlink.h>

#include "conn.h"
#include "dest.h"
#include "device.h"
#include "queue.h"

void ipor_link_show_address(struct ipor_link *link,
			    const struct ipor_port_view *view)
{
	struct ipor_addr addr = {
		.flags_qpn	= cpu_to_be32(link->qp->qp_num),
		.gid		= *ipor_gid_addr(&view->gid),
	};

	if (link->listeners[IPOR_RC])
		addr.flags_qpn |= cpu_to_be32(IPOR_ADDR_RC);
	ipor_netdev_set_address(link->dev, &addr, view->pkey);
}

static const struct ipor_fabric *ipor_link_choose_fabric(const struct ipor_link *link)
{
	if (!ipor_link_is_roce(link))
		return &ipor_fabric_sa;
	return ipv6_addr_any(&link->config.sa) ? &ipor_fabric_local : &ipor_fabric_mad;
}

static void ipor_link_init(struct ipor_link *link)
{
	const struct ib_device_attr *attr = &link->ibdev->attrs;

	/* These offloads parse IPoIB packets, which a RoCE port does not expect. */
	link->ud_rx_checksum = !ipor_link_is_roce(link) &&
			       attr->device_cap_flags & IB_DEVICE_UD_IP_CSUM;
	/* mlx5 fills checksums in only on a queue pair that was made for LSO. */
	link->ud_tx_offload = link->ud_rx_checksum && attr->kernel_cap_flags & IBK_UD_TSO;
	link->rings.tx = link->limits.ud_send_depth;
	link->rings.rx = link->limits.ud_recv_depth;
	link->coalesce.adaptive = link->ibdev->ops.modify_cq;

	mutex_init(&link->rings_lock);
	spin_lock_init(&link->lock);
	INIT_LIST_HEAD(&link->conns);
	spin_lock_init(&link->news_lock);
	INIT_LIST_HEAD(&link->conn_news);
	init_llist_head(&link->dead_ahs);
	ipor_worker_init(link);
}

static int ipor_link_acquire(struct ipor_link *link, struct netlink_ext_ack *extack)
{
	int err;

	link->counters = __alloc_percpu(IPOR_NR_COUNTERS * sizeof(long), sizeof(long));
	if (!link->counters)
		return -ENOMEM;

	err = ipor_dests_init(link);
	if (err)
		goto free_counters;

	link->pd = ib_alloc_pd(link->ibdev, 0);
	if (IS_ERR(link->pd)) {
		NL_SET_ERR_MSG(extack, "The device gave no protection domain");
		err = PTR_ERR(link->pd);
		goto exit_dests;
	}

	err = ipor_queues_create(link);
	if (err) {
		NL_SET_ERR_MSG(extack, "The device gave no completion queues");
		goto free_pd;
	}

	err = ipor_datapath_init(link);
	if (err) {
		NL_SET_ERR_MSG(extack, "The device gave no UD queue pair");
		goto destroy_queues;
	}

	err = ipor_cm_listen(link);
	if (err) {
		NL_SET_ERR_MSG(extack, "Cannot listen for connections");
		goto exit_datapath;
	}
	return 0;

exit_datapath:
	ipor_datapath_exit(link);
destroy_queues:
	ipor_queues_destroy(link);
free_pd:
	ib_dealloc_pd(link->pd);
exit_dests:
	ipor_dests_exit(link);
free_counters:
	free_percpu(link->counters);
	return err;
}

static void ipor_link_get_caps(const struct ipor_link *link, u32 port_mtu,
			       struct ipor_caps *caps)
{
	u32 rc_size = link->listeners[IPOR_RC] ? link->limits.rc_recv_size : 0;

	caps->adapter = link->ibdev->dev.parent;
	caps->port = link->port;
	caps->datagram_mtu = port_mtu - IPOR_ENCAP_LEN;
	caps->connected_mtu = clamp_t(int, rc_size - IPOR_LANE_HLEN, caps->datagram_mtu,
				      IPOR_CONNECTED_MTU);
	/* Peers are likely to have the same adapter, and so the same buffers. */
	caps->gso_size = rc_size ?: GSO_LEGACY_MAX_SIZE;
	caps->rx_checksum = link->ud_rx_checksum;
}

struct ipor_link *ipor_link_create(struct net_device *dev,
				   const struct ipor_config *config,
				   struct ipor_caps *caps,
				   struct netlink_ext_ack *extack)
{
	struct ipor_port_view view;
	struct ipor_link *link;
	u32 port_mtu;
	int err;

	link = kzalloc(sizeof(*link), GFP_KERNEL);
	if (!link)
		return ERR_PTR(-ENOMEM);

	link->dev = dev;
	link->config = *config;
	link->device = ipor_device_select(&link->config, extack);
	err = PTR_ERR_OR_ZERO(link->device);
	if (err)
		goto free_link;

	link->ibdev = link->device->ibdev;
	link->port = link->config.port;
	link->fabric = ipor_link_choose_fabric(link);

	port_mtu = link->device->port_mtu[link->port - 1];
	err = ipor_limits_derive(&link->limits, &link->ibdev->attrs, port_mtu);
	if (err) {
		NL_SET_ERR_MSG(extack, "The device's queues or SGE lists are too short");
		goto free_link;
	}

	ipor_link_init(link);
	err = ipor_link_acquire(link, extack);
	if (err)
		goto free_link;

	dev_hold(link->config.underlay);
	ipor_port_guess(link, &view);
	ipor_link_show_address(link, &view);
	ipor_link_get_caps(link, port_mtu, caps);
	return link;

free_link:
	kfree(link);
	return ERR_PTR(err);
}

void ipor_link_discard(struct ipor_link *link)
{
	ipor_cm_unlisten(link);
	ipor_datapath_exit(link);
	ipor_queues_destroy(link);
	ib_dealloc_pd(link->pd);
	ipor_dests_exit(link);
	free_percpu(link->counters);
	dev_put(link->config.underlay);
	kfree(link);
}

void ipor_link_publish(struct ipor_link *link)
{
	ipor_device_add_link(link);
}

void ipor_link_destroy(struct ipor_link *link)
{
	struct ipor_device *device = link->device;

	ipor_device_mute_link(link);
	ipor_cm_unlisten(link);
	ipor_worker_exit(link);
	ipor_link_discard(link);
	ipor_device_put(device);
}

void ipor_link_up(struct ipor_link *link)
{
	ASSERT_RTNL();
	WRITE_ONCE(link->want_up, true);
	ipor_wake(link, IPOR_EVENT_RESTART);
}

void ipor_link_down(struct ipor_link *link)
{
	ASSERT_RTNL();
	WRITE_ONCE(link->want_up, false);
	netif_carrier_off(link->dev);
	ipor_datapath_stop(link);
	ipor_wake(link, IPOR_EVENT_RESTART);
}

void ipor_link_set_mode(struct ipor_link *link, enum ipor_mode mode)
{
	ASSERT_RTNL();
	WRITE_ONCE(link->mode, mode);
	if (link->want_up)
		ipor_wake(link, IPOR_EVENT_CONNS);
}

/* Returns the old one, which NAPI may use until a grace period has passed. */
struct ipor_xdp *ipor_link_swap_xdp(struct ipor_link *link, struct ipor_xdp *xdp)
{
	xdp = rcu_replace_pointer(link->xdp, xdp, lockdep_rtnl_is_held());
	ipor_wake(link, IPOR_EVENT_CONNS);
	return xdp;
}

void ipor_link_set_umcast(struct ipor_link *link, bool umcast)
{
	WRITE_ONCE(link->umcast, umcast);
	if (READ_ONCE(link->want_up))
		ipor_link_groups_changed(link);
}

void ipor_link_groups_changed(struct ipor_link *link)
{
	ipor_wake(link, IPOR_EVENT_GROUPS);
}

void ipor_link_fault(struct ipor_link *link)
{
	if (READ_ONCE(link->live))
		ipor_wake(link, IPOR_EVENT_FAULT);
}

enum ipor_mode ipor_link_mode(const struct ipor_link *link)
{
	return READ_ONCE(link->mode);
}

struct net_device *ipor_link_underlay(const struct ipor_link *link)
{
	return link->config.underlay;
}

void ipor_link_status(const struct ipor_link *link, struct ipor_status *status)
{
	enum ipor_state state = READ_ONCE(link->state);

	/* Do not show a worker that has yet to catch up. */
	if (!READ_ONCE(link->want_up))
		state = IPOR_STATE_DOWN;
	else if (state == IPOR_STATE_DOWN ||
		 (state == IPOR_STATE_RUNNING && !READ_ONCE(link->live)))
		state = IPOR_STATE_JOINING;

	status->config = link->config;
	strscpy(status->config.device, link->ibdev->name,
		sizeof(status->config.device));
	status->mode = ipor_link_mode(link);
	status->state = state;
	status->speed = READ_ONCE(link->view.speed);
	status->sa_status = READ_ONCE(link->sa_status);
	status->umcast = READ_ONCE(link->umcast);
}

/* @version has room for ETHTOOL_FWVERS_LEN bytes, as IB_FW_VERSION_NAME_MAX is. */
void ipor_link_firmware(const struct ipor_link *link, char *version)
{
	ib_get_device_fw_str(link->ibdev, version);
}

/* Every queue stays built, and a channel count only chooses those to use. */
void ipor_link_get_channels(const struct ipor_link *link, struct ipor_sizes *now,
			    struct ipor_sizes *most)
{
	now->tx = link->dev->real_num_tx_queues;
	now->rx = link->rx_channels;
	most->tx = min(link->nr_queues, link->dev->num_tx_queues);
	most->rx = link->dev->real_num_rx_queues;
}

void ipor_link_set_rx_channels(struct ipor_link *link, unsigned int count)
{
	ASSERT_RTNL();
	WRITE_ONCE(link->rx_channels, count);
	ipor_wake(link, IPOR_EVENT_CONNS);
}
