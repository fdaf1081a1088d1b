// SPDX-License-Identifier: GPL-2.0
/* The netdev: its operations, addresses and MTU. */

#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <net/pkt_sched.h>
#include <net/xdp.h>

#include "io/xdp.h"
#include "netdev.h"

/* A transmit queue that stays stopped for this long restarts its link. */
#define IPOR_TX_TIMEOUT	(10 * HZ)

/*
 * "ip link add link X type ipoib" makes ib_ipoib follow the first pointer in
 * the private area of any InfiniBand netdev X. With every bit set there it
 * takes X for a child interface, and refuses instead of crashing.
 */
static const u8 ipor_ipoib_decoy[SZ_4K] __aligned(8) = {
	[0 ... SZ_4K - 1] = 0xff
};

static int ipor_open(struct net_device *dev)
{
	ipor_link_up(ipor_link_of(dev));
	return 0;
}

static int ipor_stop(struct net_device *dev)
{
	ipor_link_down(ipor_link_of(dev));
	return 0;
}

static u16 ipor_select_queue(struct net_device *dev, struct sk_buff *skb,
			     COMPAT_SELECT_TAIL(struct net_device *sb_dev))
{
	return ipor_link_select_queue(ipor_link_of(dev), skb, sb_dev);
}

static netdev_tx_t ipor_start_xmit(struct sk_buff *skb, struct net_device *dev)
{
	ipor_link_xmit(ipor_link_of(dev), skb, netdev_xmit_more());
	return NETDEV_TX_OK;
}

static void ipor_tx_timeout(struct net_device *dev, unsigned int queue)
{
	ipor_ud_timeout(&ipor_link_of(dev)->ud, queue);
}

static void ipor_set_rx_mode(struct net_device *dev)
{
	ipor_wake(&ipor_link_of(dev)->ctx, IPOR_EVENT_RX_MODE);
}

static int ipor_change_mtu(struct net_device *dev, int mtu)
{
	struct ipor_priv *priv = ipor_priv_of(dev);
	enum ipor_mode mode = ipor_netdev_mode(dev);

	/* This is our own choice, or the core taking it back after a veto. */
	if (priv->applying_mtu) {
		WRITE_ONCE(dev->mtu, mtu);
		return 0;
	}

	ipor_mtu_set_admin(&priv->mtu, mode, mtu);
	WRITE_ONCE(dev->mtu, ipor_mtu_effective(&priv->mtu, mode));
	if (dev->mtu < mtu)
		netdev_info(dev,
			    "MTU %d is capped at the broadcast group's %u\n",
			    mtu, dev->mtu);
	return 0;
}

static void ipor_apply_mtu(struct net_device *dev)
{
	struct ipor_priv *priv = ipor_priv_of(dev);
	enum ipor_mode mode = ipor_netdev_mode(dev);

	dev->max_mtu = ipor_mtu_max(&priv->mtu, mode);
	priv->applying_mtu = true;
	if (dev_set_mtu(dev, ipor_mtu_effective(&priv->mtu, mode)))
		netdev_warn(dev, "an upper device refused the new MTU\n");
	priv->applying_mtu = false;
}

/*
 * ib_ipoib refuses connected mode on mlx5's datapath, so a site that asks for
 * it runs at the group's MTU. A refusal here would fail a manager's profile.
 */
static enum ipor_mode ipor_mode_granted(const struct net_device *dev,
					enum ipor_mode mode)
{
	if (mode != IPOR_MODE_CONNECTED || !ipor_link_of(dev)->ud.as_enhanced)
		return mode;

	net_info_ratelimited("%s: the adapter's datapath has no connected mode, so the MTU stays the group's\n",
			     dev->name);
	return IPOR_MODE_AUTO;
}

void ipor_netdev_set_mode(struct net_device *dev, enum ipor_mode mode)
{
	struct ipor_priv *priv = ipor_priv_of(dev);

	mode = ipor_mode_granted(dev, mode);
	/* ib_ipoib's users expect the change to raise the MTU. */
	if (ipor_is_dropin(dev) && mode == IPOR_MODE_CONNECTED &&
	    mode != ipor_netdev_mode(dev))
		priv->mtu.admin = 0;
	ipor_rc_set_mode(&priv->link->rc, mode);
	ipor_apply_mtu(dev);
}

#if IPOR_HAVE_XDP
static int ipor_bpf(struct net_device *dev, struct netdev_bpf *bpf)
{
	struct ipor_link *link = ipor_link_of(dev);
	int err;

	if (bpf->command != XDP_SETUP_PROG)
		return -EINVAL;

	err = ipor_xdp_set(&link->io, bpf->prog);
	/* Inbound lanes close while there is a program. */
	ipor_wake(&link->ctx, IPOR_EVENT_RC);
	return err;
}

static int ipor_xdp_xmit(struct net_device *dev, int count,
			 struct xdp_frame **frames, u32 flags)
{
	int sent = 0;

	if (unlikely(flags & ~XDP_XMIT_FLAGS_MASK))
		return -EINVAL;
	if (unlikely(!netif_carrier_ok(dev)))
		return -ENETDOWN;

	while (sent < count && ipor_xdp_send(dev, frames[sent]))
		sent++;
	return sent;
}
#endif

/* Only the GUID can change, to one that the SM gives the port as an alias. */
static int ipor_set_mac_address(struct net_device *dev, void *sockaddr)
{
	const struct sockaddr_storage *storage = sockaddr;
	const size_t fixed = INFINIBAND_ALEN - sizeof(__be64);
	struct ipor_priv *child;
	__be64 guid;

	if (!ipor_is_dropin(dev))
		return -EOPNOTSUPP;
	if (netif_running(dev))
		return -EBUSY;

	memcpy(&guid, storage->__data + fixed, sizeof(guid));
	if (!guid || memcmp(storage->__data, dev->dev_addr, fixed))
		return -EINVAL;
	/* The children may be in other namespaces, and the GUID another's. */
	if (memcmp(&guid, dev->dev_addr + fixed, sizeof(guid)) &&
	    !capable(CAP_NET_ADMIN))
		return -EPERM;

	ipor_link_set_guid(ipor_link_of(dev), guid);
	list_for_each_entry(child, &ipor_priv_of(dev)->children, sibling)
		ipor_link_set_guid(child->link, guid);
	return 0;
}

static void ipor_update_address(struct net_device *dev)
{
	const struct ipor_link *link = ipor_link_of(dev);
	const struct ipor_addr *addr = &link->addr;
	struct ipor_addr broadcast;

	ipor_addr_set_broadcast(&broadcast, ipor_netdev_pkey(dev));
	if (!memcmp(dev->dev_addr, addr, sizeof(*addr)) &&
	    !memcmp(dev->broadcast, &broadcast, sizeof(broadcast)))
		return;

	dev_addr_set(dev, (const u8 *)addr);
	memcpy(dev->broadcast, &broadcast, sizeof(broadcast));
	if (dev->reg_state == NETREG_REGISTERED) {
		if (!link->binding.alias_guid)
			memcpy(dev->perm_addr, addr, sizeof(*addr));
		call_netdevice_notifiers(NETDEV_CHANGEADDR, dev);
	}
}

static void ipor_link_changed(struct net_device *dev, enum ipor_change change)
{
	struct ipor_priv *priv = ipor_priv_of(dev);
	enum ipor_state state;

	ASSERT_RTNL();
	if (dev->reg_state != NETREG_REGISTERED)
		return;

	switch (change) {
	case IPOR_CHANGE_ADDRESS:
		ipor_update_address(dev);
		break;
	case IPOR_CHANGE_DATAPATH:
		ipor_vendor_update_ethtool(dev);
		break;
	case IPOR_CHANGE_UD_MTU:
		priv->mtu.ud = priv->link->binding.ud_mtu;
		ipor_apply_mtu(dev);
		break;
	case IPOR_CHANGE_STATE:
		state = ipor_link_state(priv->link);
		if (state != priv->notified_state)
			ipor_genl_notify(dev);
		priv->notified_state = state;
		break;
	}
}

/* The netdev that "ip link" shows after the @, or else @dev itself */
static const struct net_device *ipor_netdev_lower(const struct net_device *dev)
{
	const struct net_device *underlay = ipor_link_of(dev)->config.underlay;

	if (underlay)
		return underlay;
	return ipor_parent_of(dev) ?: dev;
}

struct net *ipor_get_link_net(const struct net_device *dev)
{
	return dev_net(ipor_netdev_lower(dev));
}

static int ipor_get_iflink(const struct net_device *dev)
{
	const struct net_device *parent = ipor_parent_of(dev);

	/* mlx5 asks for the parent while the link is being created. */
	if (!ipor_link_of(dev))
		return parent ? parent->ifindex : 0;
	return READ_ONCE(ipor_netdev_lower(dev)->ifindex);
}

static void ipor_uninit(struct net_device *dev)
{
	struct ipor_priv *priv = ipor_priv_of(dev);

	list_del(&priv->sibling);
	ipor_ud_unplug(&priv->link->ud);
}

static const struct net_device_ops ipor_netdev_ops = {
	.ndo_uninit		= ipor_uninit,
	.ndo_open		= ipor_open,
	.ndo_stop		= ipor_stop,
	.ndo_select_queue	= ipor_select_queue,
	.ndo_start_xmit		= ipor_start_xmit,
	.ndo_features_check	= ipor_features_check,
	.ndo_tx_timeout		= ipor_tx_timeout,
	.ndo_set_rx_mode	= ipor_set_rx_mode,
	.ndo_change_mtu		= ipor_change_mtu,
	.ndo_set_mac_address	= ipor_set_mac_address,
	.ndo_get_vf_config	= ipor_get_vf_config,
	.ndo_get_vf_stats	= ipor_get_vf_stats,
	.ndo_get_vf_guid	= ipor_get_vf_guid,
	.ndo_set_vf_guid	= ipor_set_vf_guid,
	.ndo_set_vf_link_state	= ipor_set_vf_link_state,
	.ndo_get_stats64	= ipor_get_stats64,
	.ndo_get_iflink		= ipor_get_iflink,
#if IPOR_HAVE_XDP
	.ndo_bpf		= ipor_bpf,
	.ndo_xdp_xmit		= ipor_xdp_xmit,
#endif
#if IPOR_HAVE_HWTSTAMP_OPS
	.ndo_hwtstamp_get	= ipor_hwtstamp_get,
	.ndo_hwtstamp_set	= ipor_hwtstamp_set,
#else
	.ndo_eth_ioctl		= ipor_eth_ioctl,
#endif
};

static size_t ipor_priv_offset(void)
{
	struct ipor_netdev_needs needs;

	ipor_ulp_netdev_needs(&needs);
	return ALIGN(needs.priv_size, NETDEV_ALIGN);
}

size_t ipor_netdev_priv_size(void)
{
	return ipor_priv_offset() + sizeof(struct ipor_priv);
}

unsigned int ipor_netdev_queues(void)
{
	struct ipor_netdev_needs needs;

	ipor_ulp_netdev_needs(&needs);
	return max(needs.queues, ipor_default_queues());
}

void ipor_netdev_setup(struct net_device *dev)
{
	struct ipor_priv *priv = netdev_priv(dev) + ipor_priv_offset();
	const void **client_priv = netdev_priv(dev);

	*client_priv = ipor_ipoib_decoy;
	priv->dev = dev;
	INIT_LIST_HEAD(&priv->children);
	INIT_LIST_HEAD(&priv->sibling);
	dev->ml_priv = priv;

	dev->netdev_ops = &ipor_netdev_ops;
	dev->header_ops = &ipor_header_ops;
	dev->ethtool_ops = &ipor_ethtool_ops;
	compat_set_stat_ops(dev, &ipor_stat_ops);
	dev->needs_free_netdev = true;
	dev->watchdog_timeo = IPOR_TX_TIMEOUT;

	dev->type = ARPHRD_INFINIBAND;
	dev->flags = IFF_BROADCAST | IFF_MULTICAST;
	dev->addr_len = INFINIBAND_ALEN;
	dev->hard_header_len = IPOR_HARD_LEN;
	dev->tx_queue_len = DEFAULT_TX_QUEUE_LEN;
	dev->min_mtu = ETH_MIN_MTU;
	dev->max_mtu = IPOR_CONNECTED_MTU;

	/* Whether a packet needs these done depends on its peer. */
	dev->hw_features = NETIF_F_SG | NETIF_F_HW_CSUM | NETIF_F_TSO |
			   NETIF_F_TSO6 | NETIF_F_TSO_ECN |
			   NETIF_F_GSO_ENCAP_ALL;
	dev->hw_enc_features = dev->hw_features;
	dev->hw_features |= NETIF_F_FRAGLIST;
	if (IPOR_HAVE_VNET_UDP_GSO)
		dev->hw_features |= NETIF_F_GSO_UDP_L4;
	dev->features = NETIF_F_HIGHDMA | NETIF_F_VLAN_CHALLENGED;
	compat_set_xdp_features(dev, NETDEV_XDP_ACT_BASIC |
					     NETDEV_XDP_ACT_REDIRECT |
					     NETDEV_XDP_ACT_RX_SG |
					     NETDEV_XDP_ACT_NDO_XMIT |
					     NETDEV_XDP_ACT_NDO_XMIT_SG);

	/* Reporting a packet as too big needs its route. */
	netif_keep_dst(dev);
}

/* The numbers of queues count only if they are in @tb, which may be NULL. */
struct net_device *ipor_netdev_alloc(struct nlattr *tb[], const char *name,
				     unsigned char name_assign_type,
				     unsigned int tx_queues,
				     unsigned int rx_queues,
				     enum ipor_footprint footprint)
{
	unsigned int usual = 1;
	struct net_device *dev;

	/* Even an unused transmit queue gets a qdisc. */
	if (footprint != IPOR_FOOTPRINT_SMALL)
		usual = ipor_netdev_queues();
	if (!tb || !tb[IFLA_NUM_TX_QUEUES])
		tx_queues = usual;
	if (!tb || !tb[IFLA_NUM_RX_QUEUES])
		rx_queues = usual;

	dev = alloc_netdev_mqs(ipor_netdev_priv_size(), name, name_assign_type,
			       ipor_netdev_setup, tx_queues, rx_queues);
	return dev ?: ERR_PTR(-ENOMEM);
}

/* Runs after the unregistering thread has dropped RTNL. */
static void ipor_netdev_destroy(struct net_device *dev)
{
	struct ipor_priv *priv = ipor_priv_of(dev);

	ipor_link_destroy(priv->link);
	netdev_put(priv->parent, &priv->parent_tracker);
}

/* Fit the netdev's MTU and offloads to what its link's port can do. */
static void ipor_netdev_fit_port(struct net_device *dev, enum ipor_mode mode,
				 unsigned int admin_mtu)
{
	struct ipor_priv *priv = ipor_priv_of(dev);
	const struct ipor_link *link = priv->link;
	struct ipor_mtu *mtu = &priv->mtu;
	u32 rc_size = 0;

	/* Peers likely have the same adapter, and so the same buffers. */
	if (link->rc.supported)
		rc_size = link->ctx.limits.rc_recv_size;

	mtu->datagram_max = link->ctx.port->max_mtu - IPOR_ENCAP_LEN;
	mtu->connected_max = clamp_t(int, rc_size - IPOR_LANE_HLEN,
				     mtu->datagram_max, IPOR_CONNECTED_MTU);
	mtu->ud = mtu->datagram_max;
	mtu->admin = admin_mtu;
	dev->max_mtu = ipor_mtu_max(mtu, mode);
	dev->mtu = ipor_mtu_effective(mtu, mode);

	dev->hw_features |= link->ud.offloads &
			    (NETIF_F_RXHASH | NETIF_F_RXCSUM);
	dev->features |= dev->hw_features;
	netif_set_tso_max_size(dev, IPOR_BIG_MESSAGE);
}

/* The vendor runs no program. Without ndo_bpf the stack runs it instead. */
static void ipor_netdev_use_generic_xdp(struct net_device *dev)
{
	struct ipor_priv *priv = ipor_priv_of(dev);

	priv->netdev_ops = ipor_netdev_ops;
	priv->netdev_ops.ndo_bpf = NULL;
	dev->netdev_ops = &priv->netdev_ops;
	compat_set_xdp_features(dev, NETDEV_XDP_ACT_NDO_XMIT |
					     NETDEV_XDP_ACT_NDO_XMIT_SG);
}

/* Under RTNL. @mtu is 0 unless the user has given one. */
int ipor_netdev_register(struct net_device *dev,
			 const struct ipor_config *config, enum ipor_mode mode,
			 unsigned int mtu, struct netlink_ext_ack *extack)
{
	struct ipor_priv *priv = ipor_priv_of(dev);
	struct ipor_link *link;
	int err;

	if (max(dev->num_tx_queues, dev->num_rx_queues) > IPOR_MAX_QUEUES) {
		NL_SET_ERR_MSG(extack,
			       "A link has at most "
			       __stringify(IPOR_MAX_QUEUES) " queues");
		return -EINVAL;
	}

	link = ipor_link_create(dev, config, ipor_link_changed, extack);
	if (IS_ERR(link))
		return PTR_ERR(link);

	priv->link = link;
	mode = ipor_mode_granted(dev, mode);
	ipor_update_address(dev);
	ipor_netdev_fit_port(dev, mode, mtu);
	if (mtu > dev->max_mtu) {
		NL_SET_ERR_MSG(extack,
			       "The MTU exceeds the port's maximum in this mode");
		err = -EINVAL;
		goto discard_link;
	}

	/* udev's rules for a PCI slot must not match children too. */
	if (!priv->parent) {
		SET_NETDEV_DEV(dev, link->ctx.ibdev->dev.parent);
		dev->dev_port = link->config.port_num - 1;
	}
	if (ipor_ud_vendor_ops(&link->ud))
		ipor_netdev_use_generic_xdp(dev);
	ipor_vendor_update_ethtool(dev);
	ipor_rc_set_mode(&link->rc, mode);
	netif_carrier_off(dev);

	err = register_netdevice(dev);
	if (err)
		goto discard_link;

	/* A failed register_netdevice() would have called this under RTNL. */
	dev->priv_destructor = ipor_netdev_destroy;
	ipor_link_publish(link);
	return 0;

discard_link:
	ipor_link_discard(link);
	return err;
}
