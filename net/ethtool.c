// SPDX-License-Identifier: GPL-2.0
/* ethtool operations. */

#include <linux/ethtool.h>

#include "netdev.h"

static const char * const ipor_transport_names[] = IPOR_TRANSPORT_NAMES;

#define IPOR_TRANSPORT_STATS	2
#define IPOR_QUEUE_STATS	4

static int ipor_get_sset_count(struct net_device *dev, int set)
{
	if (set != ETH_SS_STATS)
		return -EOPNOTSUPP;

	return IPOR_TRANSPORTS * IPOR_TRANSPORT_STATS + IPOR_NR_COUNTERS +
	       ipor_link_queues(ipor_link_of(dev)) * IPOR_QUEUE_STATS;
}

static void ipor_get_strings(struct net_device *dev, u32 set, u8 *names)
{
	unsigned int i;

	for (i = 0; i < IPOR_TRANSPORTS; i++) {
		ethtool_sprintf(&names, "tx_%s_packets", ipor_transport_names[i]);
		ethtool_sprintf(&names, "rx_%s_packets", ipor_transport_names[i]);
	}

	for (i = 0; i < IPOR_NR_COUNTERS; i++)
		ethtool_sprintf(&names, "%s", ipor_counter_name(i));

	for (i = 0; i < ipor_link_queues(ipor_link_of(dev)); i++) {
		ethtool_sprintf(&names, "tx_queue_%u_packets", i);
		ethtool_sprintf(&names, "tx_queue_%u_bytes", i);
		ethtool_sprintf(&names, "rx_queue_%u_packets", i);
		ethtool_sprintf(&names, "rx_queue_%u_bytes", i);
	}
}

static void ipor_get_ethtool_stats(struct net_device *dev,
				   struct ethtool_stats *stats, u64 *data)
{
	const struct ipor_link *link = ipor_link_of(dev);
	u64 (*totals)[IPOR_TRANSPORT_STATS] = (void *)data;
	struct ipor_traffic tx, rx;
	unsigned int i, transport;

	memset(totals, 0, IPOR_TRANSPORTS * sizeof(*totals));
	data += IPOR_TRANSPORTS * IPOR_TRANSPORT_STATS;

	for (i = 0; i < IPOR_NR_COUNTERS; i++)
		*data++ = ipor_link_counter(link, i);

	for (i = 0; i < ipor_link_queues(link); i++) {
		ipor_link_traffic(link, i, &tx, &rx);
		*data++ = ipor_traffic_packets(&tx);
		*data++ = tx.bytes;
		*data++ = ipor_traffic_packets(&rx);
		*data++ = rx.bytes;
		for (transport = 0; transport < IPOR_TRANSPORTS; transport++) {
			totals[transport][0] += tx.packets[transport];
			totals[transport][1] += rx.packets[transport];
		}
	}
}

static int ipor_get_coalesce(struct net_device *dev, struct ethtool_coalesce *ec,
			     struct kernel_ethtool_coalesce *kernel_ec,
			     struct netlink_ext_ack *extack)
{
	struct ipor_coalesce coalesce;
	int err;

	err = ipor_link_get_coalesce(ipor_link_of(dev), &coalesce);
	ec->use_adaptive_rx_coalesce = coalesce.adaptive;
	ec->rx_coalesce_usecs = coalesce.usecs;
	ec->rx_max_coalesced_frames = coalesce.frames;
	return err;
}

static int ipor_set_coalesce(struct net_device *dev, struct ethtool_coalesce *ec,
			     struct kernel_ethtool_coalesce *kernel_ec,
			     struct netlink_ext_ack *extack)
{
	struct ipor_coalesce coalesce = {
		.adaptive	= ec->use_adaptive_rx_coalesce,
		.usecs		= ec->rx_coalesce_usecs,
		.frames		= ec->rx_max_coalesced_frames,
	};

	if (max(ec->rx_coalesce_usecs, ec->rx_max_coalesced_frames) > U16_MAX) {
		NL_SET_ERR_MSG(extack, "rx-usecs and rx-frames are at most 65535");
		return -EINVAL;
	}
	return ipor_link_set_coalesce(ipor_link_of(dev), &coalesce);
}

const struct ethtool_ops ipor_ethtool_ops = {
	.supported_coalesce_params = ETHTOOL_COALESCE_RX_USECS |
				     ETHTOOL_COALESCE_RX_MAX_FRAMES |
				     ETHTOOL_COALESCE_USE_ADAPTIVE_RX,
	.get_coalesce		= ipor_get_coalesce,
	.set_coalesce		= ipor_set_coalesce,
	.get_link		= ethtool_op_get_link,
	.get_ts_info		= ethtool_op_get_ts_info,
	.get_sset_count		= ipor_get_sset_count,
	.get_strings		= ipor_get_strings,
	.get_ethtool_stats	= ipor_get_ethtool_stats,
};
