// SPDX-License-Identifier: GPL-2.0
/* ethtool operations. */

#include <linux/ethtool.h>

#include "netdev.h"

static void ipor_get_drvinfo(struct net_device *dev,
			     struct ethtool_drvinfo *info)
{
	const struct device *adapter = (ipor_parent_of(dev) ?: dev)->dev.parent;

	strscpy(info->driver, KBUILD_MODNAME, sizeof(info->driver));
	if (adapter)
		strscpy(info->bus_info, dev_name(adapter),
			sizeof(info->bus_info));
	ib_get_device_fw_str(ipor_link_of(dev)->ctx.ibdev, info->fw_version);
}

static int ipor_get_link_ksettings(struct net_device *dev,
				   struct ethtool_link_ksettings *settings)
{
	const struct ipor_link *link = ipor_link_of(dev);
	bool carrier = netif_carrier_ok(dev);
	struct ethtool_link_ksettings lower;
	u32 speed = 0;

	if (!link->config.underlay)
		speed = READ_ONCE(link->binding.port_info.speed);
	else if (!__ethtool_get_link_ksettings(link->config.underlay, &lower))
		speed = lower.base.speed;

	settings->base.speed = carrier && speed ? speed : SPEED_UNKNOWN;
	settings->base.duplex = carrier ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	settings->base.port = PORT_OTHER;
	return 0;
}

/* ethtool knows only Ethernet's reasons, so each of ours takes the nearest. */
static int ipor_get_link_ext_state(struct net_device *dev,
				   struct ethtool_link_ext_state_info *info)
{
	info->link_ext_state = ETHTOOL_LINK_EXT_STATE_AUTONEG;
	switch (ipor_link_state(ipor_link_of(dev))) {
	case IPOR_STATE_PORT_DOWN:
		info->link_ext_state = ETHTOOL_LINK_EXT_STATE_NO_CABLE;
		return 0;
	case IPOR_STATE_NO_SM:
		info->autoneg =
			ETHTOOL_LINK_EXT_SUBSTATE_AN_NO_PARTNER_DETECTED;
		return 0;
	case IPOR_STATE_SA_SILENT:
		info->autoneg = ETHTOOL_LINK_EXT_SUBSTATE_AN_ACK_NOT_RECEIVED;
		return 0;
	case IPOR_STATE_MTU_TOO_LARGE:
		info->autoneg = ETHTOOL_LINK_EXT_SUBSTATE_AN_NO_HCD;
		return 0;
	case IPOR_STATE_NO_PKEY:
	case IPOR_STATE_NO_ADDRESS:
		info->link_ext_state =
			ETHTOOL_LINK_EXT_STATE_LINK_LOGICAL_MISMATCH;
		return 0;
	case IPOR_STATE_JOIN_REFUSED:
		info->link_ext_state =
			ETHTOOL_LINK_EXT_STATE_LINK_TRAINING_FAILURE;
		info->link_training = ETHTOOL_LINK_EXT_SUBSTATE_LT_REMOTE_FAULT;
		return 0;
	default:
		return -ENODATA;
	}
}

static void ipor_get_ringparam(struct net_device *dev,
			       struct ethtool_ringparam *ring,
			       struct kernel_ethtool_ringparam *kernel_ring,
			       struct netlink_ext_ack *extack)
{
	const struct ipor_link *link = ipor_link_of(dev);

	ring->tx_pending = link->ud.rings.tx;
	ring->rx_pending = link->ud.rings.rx;
	ring->tx_max_pending = link->ctx.limits.ud_max_send_depth;
	ring->rx_max_pending = link->ctx.limits.ud_max_recv_depth;
}

static int ipor_set_ringparam(struct net_device *dev,
			      struct ethtool_ringparam *ring,
			      struct kernel_ethtool_ringparam *kernel_ring,
			      struct netlink_ext_ack *extack)
{
	struct ipor_ring_sizes sizes = {
		.tx	= ring->tx_pending,
		.rx	= ring->rx_pending,
	};
	int err;

	if (min(sizes.tx, sizes.rx) < IPOR_MIN_RING) {
		NL_SET_ERR_MSG(extack,
			       "A ring has at least "
			       __stringify(IPOR_MIN_RING) " entries");
		return -EINVAL;
	}

	err = ipor_ud_set_rings(&ipor_link_of(dev)->ud, &sizes);
	if (err)
		NL_SET_ERR_MSG(extack,
			       "No resources for the new rings, so the old ones stay");
	return err;
}

static void ipor_get_channels(struct net_device *dev,
			      struct ethtool_channels *channels)
{
	const struct ipor_link *link = ipor_link_of(dev);
	u32 max_tx = min(link->io.nr_queues, dev->num_tx_queues);
	u32 rx = ipor_rc_rx_channels(&link->rc);
	u32 max_rx = dev->real_num_rx_queues;
	u32 tx = dev->real_num_tx_queues;

	channels->combined_count = min(tx, rx);
	channels->tx_count = tx - channels->combined_count;
	channels->rx_count = rx - channels->combined_count;
	channels->max_combined = min(max_tx, max_rx);
	channels->max_tx = max_tx - channels->max_combined;
	channels->max_rx = max_rx - channels->max_combined;
}

static int ipor_set_channels(struct net_device *dev,
			     struct ethtool_channels *channels)
{
	int err;

	err = netif_set_real_num_tx_queues(dev, channels->combined_count +
						channels->tx_count);
	if (err)
		return err;

	ipor_link_set_rx_channels(ipor_link_of(dev), channels->combined_count +
						     channels->rx_count);
	return 0;
}

static int ipor_get_coalesce(struct net_device *dev,
			     struct ethtool_coalesce *ec,
			     struct kernel_ethtool_coalesce *kernel_ec,
			     struct netlink_ext_ack *extack)
{
	struct ipor_coalesce coalesce;
	int err;

	err = ipor_moderation_get(&ipor_link_of(dev)->io, &coalesce);
	ec->use_adaptive_rx_coalesce = coalesce.adaptive;
	ec->rx_coalesce_usecs = coalesce.usecs;
	ec->rx_max_coalesced_frames = coalesce.frames;
	return err;
}

static int ipor_set_coalesce(struct net_device *dev,
			     struct ethtool_coalesce *ec,
			     struct kernel_ethtool_coalesce *kernel_ec,
			     struct netlink_ext_ack *extack)
{
	struct ipor_coalesce coalesce = {
		.adaptive	= ec->use_adaptive_rx_coalesce,
		.usecs		= ec->rx_coalesce_usecs,
		.frames		= ec->rx_max_coalesced_frames,
	};

	if (max(ec->rx_coalesce_usecs, ec->rx_max_coalesced_frames) > U16_MAX) {
		NL_SET_ERR_MSG(extack,
			       "rx-usecs and rx-frames are at most 65535");
		return -EINVAL;
	}
	return ipor_moderation_set(&ipor_link_of(dev)->io, &coalesce);
}

COMPAT_RING_OP(void, ipor_get_ringparam)
COMPAT_RING_OP(int, ipor_set_ringparam)
COMPAT_COALESCE_OP(ipor_get_coalesce)
COMPAT_COALESCE_OP(ipor_set_coalesce)

const struct ethtool_ops ipor_ethtool_ops = {
	.supported_coalesce_params = ETHTOOL_COALESCE_RX_USECS |
				     ETHTOOL_COALESCE_RX_MAX_FRAMES |
				     ETHTOOL_COALESCE_USE_ADAPTIVE_RX,
	.get_drvinfo		= ipor_get_drvinfo,
	.get_link_ksettings	= ipor_get_link_ksettings,
	.get_link_ext_state	= ipor_get_link_ext_state,
	.get_ringparam		= compat_ipor_get_ringparam,
	.set_ringparam		= compat_ipor_set_ringparam,
	.get_channels		= ipor_get_channels,
	.set_channels		= ipor_set_channels,
	.get_coalesce		= compat_ipor_get_coalesce,
	.set_coalesce		= compat_ipor_set_coalesce,
	.get_link		= ethtool_op_get_link,
	.get_ts_info		= ethtool_op_get_ts_info,
	.get_sset_count		= ipor_get_sset_count,
	.get_strings		= ipor_get_strings,
	.get_ethtool_stats	= ipor_get_ethtool_stats,
};
