// SPDX-License-Identifier: GPL-2.0
/*
 * What a link on the vendor's datapath passes on to the vendor: ethtool's
 * controls and counters, and hardware timestamps.
 */

#include <linux/ethtool.h>
#include <linux/net_tstamp.h>

#include "netdev.h"

static const struct ipor_vendor_ops *ipor_vendor_of(struct net_device *dev)
{
	return ipor_ud_vendor_ops(&ipor_link_of(dev)->ud);
}

static int ipor_vendor_get_sset_count(struct net_device *dev, int set)
{
	int count = ipor_get_sset_count(dev, set);

	if (count < 0)
		return count;
	return count + ipor_vendor_of(dev)->ethtool->get_sset_count(dev, set);
}

/* Monitoring tools take each name for a key, so none may come twice. */
static void ipor_vendor_get_strings(struct net_device *dev, u32 set, u8 *data)
{
	char (*names)[ETH_GSTRING_LEN] = (void *)data, name[ETH_GSTRING_LEN];
	int count = ipor_vendor_get_sset_count(dev, set);
	int own = ipor_get_sset_count(dev, set), i, j;

	ipor_get_strings(dev, set, data);
	ipor_vendor_of(dev)->ethtool->get_strings(dev, set, (u8 *)names[own]);
	for (i = own; i < count; i++) {
		for (j = 0; j < own; j++) {
			if (strncmp(names[i], names[j], ETH_GSTRING_LEN))
				continue;

			snprintf(name, sizeof(name), "vendor_%.24s", names[j]);
			strscpy_pad(names[i], name, sizeof(name));
		}
	}
}

static void ipor_vendor_get_ethtool_stats(struct net_device *dev,
					  struct ethtool_stats *stats,
					  u64 *data)
{
	ipor_get_ethtool_stats(dev, stats, data);
	data += ipor_get_sset_count(dev, ETH_SS_STATS);
	ipor_vendor_of(dev)->ethtool->get_ethtool_stats(dev, stats, data);
}

static int ipor_vendor_set_ringparam(struct net_device *dev,
				     struct ethtool_ringparam *ring,
				     struct kernel_ethtool_ringparam *kring,
				     struct netlink_ext_ack *extack)
{
	const struct ipor_vendor_ops *vendor = ipor_vendor_of(dev);
	const struct ethtool_ops *ops = vendor->ethtool;
	int err;

	ipor_vendor_lock(vendor);
	err = compat_ring_call(ops->set_ringparam, dev, ring, kring, extack);
	ipor_vendor_end_change(dev, vendor);
	return err;
}

/*
 * A link has as many queues as the vendor started with, which may be fewer than
 * it allows. The core refuses a count above this maximum.
 */
static void ipor_vendor_get_channels(struct net_device *dev,
				     struct ethtool_channels *channels)
{
	ipor_vendor_of(dev)->ethtool->get_channels(dev, channels);
	channels->max_combined = min(channels->max_combined,
				     ipor_link_of(dev)->io.nr_queues);
}

static int ipor_vendor_set_channels(struct net_device *dev,
				    struct ethtool_channels *channels)
{
	const struct ipor_vendor_ops *vendor = ipor_vendor_of(dev);
	int err;

	ipor_vendor_lock(vendor);
	err = vendor->ethtool->set_channels(dev, channels);
	ipor_vendor_end_change(dev, vendor);
	ipor_link_set_rx_channels(ipor_link_of(dev), dev->real_num_rx_queues);
	return err;
}

/* The receive settings apply to the queues of connections too. */
static int ipor_vendor_set_coalesce(struct net_device *dev,
				    struct ethtool_coalesce *ec,
				    struct kernel_ethtool_coalesce *kec,
				    struct netlink_ext_ack *extack)
{
	const struct ipor_vendor_ops *vendor = ipor_vendor_of(dev);
	const struct ethtool_ops *ops = vendor->ethtool;
	const struct ethtool_ops *own = &ipor_ethtool_ops;
	struct ethtool_coalesce copy = *ec;
	int err;

	/*
	 * mlx5 ignores values that come with a change of adaptivity, and Linux
	 * 6.1's core does not yet set them twice.
	 */
	ipor_vendor_lock(vendor);
	err = compat_coalesce_call(ops->set_coalesce, dev, &copy, kec, extack);
	if (!err)
		err = compat_coalesce_call(ops->set_coalesce, dev, ec, kec,
					   extack);
	ipor_vendor_end_change(dev, vendor);
	if (err)
		return err;
	return compat_coalesce_call(own->set_coalesce, dev, ec, kec, extack);
}

static int ipor_vendor_set_rxnfc(struct net_device *dev,
				 struct ethtool_rxnfc *command)
{
	const struct ipor_vendor_ops *vendor = ipor_vendor_of(dev);
	struct ethtool_rxnfc rules = { .cmd = ETHTOOL_GRXCLSRLCNT };
	struct ipor_link *link = ipor_link_of(dev);
	int err;

	ipor_vendor_lock(vendor);
	err = vendor->ethtool->set_rxnfc(dev, command);
	if (!err)
		err = vendor->ethtool->get_rxnfc(dev, &rules, NULL);
	ipor_vendor_end_change(dev, vendor);
	if (err)
		return err;

	ipor_ud_set_rx_rules(&link->ud, rules.rule_cnt);
	ipor_rc_yield_to_ud(&link->rc);
	return 0;
}

COMPAT_RING_OP(int, ipor_vendor_set_ringparam)
COMPAT_COALESCE_OP(ipor_vendor_set_coalesce)

static int ipor_vendor_get_ts_info(struct net_device *dev,
				   struct kernel_ethtool_ts_info *info)
{
	const struct ipor_vendor_ops *vendor = ipor_vendor_of(dev);
	int err;

	/* Sockets ask without RTNL, while the link may leave the vendor. */
	err = vendor ? vendor->ethtool->get_ts_info(dev, info) : 0;
	info->so_timestamping |= SOF_TIMESTAMPING_TX_SOFTWARE;
	return err;
}

static void ipor_vendor_merge_ethtool(struct ethtool_ops *ops,
				      const struct ethtool_ops *vendor)
{
	const struct ethtool_ops *own = &ipor_ethtool_ops;

	*ops = *vendor;
	ops->get_drvinfo = own->get_drvinfo;
	ops->get_link_ext_state = own->get_link_ext_state;
	ops->get_ts_info = vendor->get_ts_info ? ipor_vendor_get_ts_info :
						 own->get_ts_info;
	/* This drops RTNL, and the link could leave the vendor meanwhile. */
	ops->flash_device = NULL;

	/* A child of mlx5's has none of the rest. */
	if (vendor->get_strings) {
		ops->get_sset_count = ipor_vendor_get_sset_count;
		ops->get_strings = ipor_vendor_get_strings;
		ops->get_ethtool_stats = ipor_vendor_get_ethtool_stats;
	} else {
		ops->get_sset_count = own->get_sset_count;
		ops->get_strings = own->get_strings;
		ops->get_ethtool_stats = own->get_ethtool_stats;
	}
	if (!vendor->get_link_ksettings)
		ops->get_link_ksettings = own->get_link_ksettings;
	if (vendor->set_ringparam)
		ops->set_ringparam = compat_ipor_vendor_set_ringparam;
	if (vendor->set_rxnfc && vendor->get_rxnfc)
		ops->set_rxnfc = ipor_vendor_set_rxnfc;
	if (vendor->set_channels) {
		ops->get_channels = ipor_vendor_get_channels;
		ops->set_channels = ipor_vendor_set_channels;
	} else {
		ops->get_channels = own->get_channels;
		ops->set_channels = own->set_channels;
	}
	if (vendor->set_coalesce) {
		ops->set_coalesce = compat_ipor_vendor_set_coalesce;
	} else {
		ops->supported_coalesce_params = own->supported_coalesce_params;
		ops->get_coalesce = own->get_coalesce;
		ops->set_coalesce = own->set_coalesce;
	}
}

/* Give the netdev the ethtool operations that suit its link's datapath. */
void ipor_vendor_update_ethtool(struct net_device *dev)
{
	const struct ipor_vendor_ops *vendor = ipor_vendor_of(dev);
	struct ipor_priv *priv = ipor_priv_of(dev);

	if (!vendor || !vendor->ethtool) {
		dev->ethtool_ops = &ipor_ethtool_ops;
	} else if (dev->ethtool_ops != &priv->ethtool_ops) {
		ipor_vendor_merge_ethtool(&priv->ethtool_ops, vendor->ethtool);
		dev->ethtool_ops = &priv->ethtool_ops;
	}
}

/* @filter is the user's, since mlx5 answers "all" to one for PTP's packets. */
static void ipor_vendor_note_rx_filter(struct net_device *dev, int filter)
{
	struct ipor_link *link = ipor_link_of(dev);

	ipor_ud_set_rx_stamps(&link->ud, filter == HWTSTAMP_FILTER_ALL);
	ipor_rc_yield_to_ud(&link->rc);
}

#if IPOR_HAVE_HWTSTAMP_OPS
int ipor_hwtstamp_get(struct net_device *dev,
		      struct kernel_hwtstamp_config *config)
{
	const struct ipor_vendor_ops *vendor = ipor_vendor_of(dev);
	int err;

	if (!vendor)
		return -EOPNOTSUPP;

	ipor_vendor_lock(vendor);
	if (vendor->netdev->ndo_hwtstamp_get)
		err = vendor->netdev->ndo_hwtstamp_get(dev, config);
	else
		err = compat_hwtstamp_ioctl(vendor->netdev, dev, config,
					    SIOCGHWTSTAMP);
	ipor_vendor_unlock(vendor);
	return err;
}

int ipor_hwtstamp_set(struct net_device *dev,
		      struct kernel_hwtstamp_config *config,
		      struct netlink_ext_ack *extack)
{
	const struct ipor_vendor_ops *vendor = ipor_vendor_of(dev);
	int filter = config->rx_filter;
	int err;

	if (!vendor)
		return -EOPNOTSUPP;

	ipor_vendor_lock(vendor);
	if (vendor->netdev->ndo_hwtstamp_set)
		err = vendor->netdev->ndo_hwtstamp_set(dev, config, extack);
	else
		err = compat_hwtstamp_ioctl(vendor->netdev, dev, config,
					    SIOCSHWTSTAMP);
	ipor_vendor_end_change(dev, vendor);
	if (!err)
		ipor_vendor_note_rx_filter(dev, filter);
	return err;
}
#else
int ipor_eth_ioctl(struct net_device *dev, struct ifreq *ifr, int cmd)
{
	const struct ipor_vendor_ops *vendor = ipor_vendor_of(dev);
	struct hwtstamp_config config;
	int err;

	if (!vendor || !vendor->netdev->ndo_eth_ioctl)
		return -EOPNOTSUPP;

	if (cmd == SIOCSHWTSTAMP &&
	    copy_from_user(&config, ifr->ifr_data, sizeof(config)))
		return -EFAULT;

	ipor_vendor_lock(vendor);
	err = vendor->netdev->ndo_eth_ioctl(dev, ifr, cmd);
	ipor_vendor_end_change(dev, vendor);
	if (!err && cmd == SIOCSHWTSTAMP)
		ipor_vendor_note_rx_filter(dev, config.rx_filter);
	return err;
}
#endif
