// SPDX-License-Identifier: GPL-2.0
/* Statistics, as rtnetlink and ethtool want them. */

#include <linux/ethtool.h>

#include "netdev.h"

static const char * const ipor_transport_names[] = IPOR_TRANSPORT_NAMES;

static_assert(ARRAY_SIZE(ipor_transport_names) == IPOR_TRANSPORTS);

#define IPOR_TOTAL(name) { #name, offsetof(struct rtnl_link_stats64, name) }

/* ib_ipoib repeats these of the netdev's statistics in "ethtool -S". */
static const struct {
	const char	*name;
	size_t		offset;
} ipor_totals[] = {
	IPOR_TOTAL(rx_packets),
	IPOR_TOTAL(tx_packets),
	IPOR_TOTAL(rx_bytes),
	IPOR_TOTAL(tx_bytes),
	IPOR_TOTAL(tx_errors),
	IPOR_TOTAL(rx_dropped),
	IPOR_TOTAL(tx_dropped),
	IPOR_TOTAL(multicast),
};

#define IPOR_TRANSPORT_STATS	2
#define IPOR_QUEUE_STATS	4

int ipor_get_sset_count(struct net_device *dev, int set)
{
	if (set != ETH_SS_STATS)
		return -EOPNOTSUPP;

	return ARRAY_SIZE(ipor_totals) +
	       IPOR_TRANSPORTS * IPOR_TRANSPORT_STATS + IPOR_NR_STATS +
	       ipor_link_of(dev)->io.nr_queues * IPOR_QUEUE_STATS;
}

void ipor_get_strings(struct net_device *dev, u32 set, u8 *names)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(ipor_totals); i++)
		ethtool_puts(&names, ipor_totals[i].name);

	for (i = 0; i < IPOR_TRANSPORTS; i++) {
		ethtool_sprintf(&names, "tx_%s_packets",
				ipor_transport_names[i]);
		ethtool_sprintf(&names, "rx_%s_packets",
				ipor_transport_names[i]);
	}

	for (i = 0; i < IPOR_NR_STATS; i++)
		ethtool_puts(&names, ipor_stat_name(i));

	for (i = 0; i < ipor_link_of(dev)->io.nr_queues; i++) {
		ethtool_sprintf(&names, "tx_queue_%u_packets", i);
		ethtool_sprintf(&names, "tx_queue_%u_bytes", i);
		ethtool_sprintf(&names, "rx_queue_%u_packets", i);
		ethtool_sprintf(&names, "rx_queue_%u_bytes", i);
	}
}

void ipor_get_ethtool_stats(struct net_device *dev, struct ethtool_stats *stats,
			    u64 *data)
{
	const struct ipor_link *link = ipor_link_of(dev);
	u64 (*carried)[IPOR_TRANSPORT_STATS];
	struct rtnl_link_stats64 all, vendor;
	struct ipor_traffic tx, rx;
	unsigned int i, transport;

	dev_get_stats(dev, &all);
	for (i = 0; i < ARRAY_SIZE(ipor_totals); i++)
		*data++ = *(u64 *)((void *)&all + ipor_totals[i].offset);

	carried = (void *)data;
	memset(carried, 0, IPOR_TRANSPORTS * sizeof(*carried));
	ipor_ud_vendor_stats(&link->ud, &vendor);
	carried[IPOR_UD][1] = vendor.rx_packets;
	data += IPOR_TRANSPORTS * IPOR_TRANSPORT_STATS;

	for (i = 0; i < IPOR_NR_STATS; i++)
		*data++ = ipor_stat_read(&link->ctx, i);

	for (i = 0; i < link->io.nr_queues; i++) {
		ipor_queue_traffic(&link->io.queues[i], &tx, &rx);
		*data++ = tx.segments;
		*data++ = tx.bytes;
		*data++ = rx.segments;
		*data++ = rx.bytes;
		for (transport = 0; transport < IPOR_TRANSPORTS; transport++) {
			carried[transport][0] += tx.packets[transport];
			carried[transport][1] += rx.packets[transport];
		}
	}
}

void ipor_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
	const struct ipor_link *link = ipor_link_of(dev);
	const struct ipor_ctx *ctx = &link->ctx;
	struct ipor_traffic tx, rx;
	unsigned int i;

	/* IPoR counts what it gives the vendor to send. */
	ipor_ud_vendor_stats(&link->ud, stats);
	stats->tx_packets = 0;
	stats->tx_bytes = 0;

	for (i = 0; i < link->io.nr_queues; i++) {
		ipor_queue_traffic(&link->io.queues[i], &tx, &rx);
		stats->tx_packets += tx.segments;
		stats->tx_bytes += tx.bytes;
		stats->rx_packets += rx.segments;
		stats->rx_bytes += rx.bytes;
	}
	for (i = 0; i < IPOR_NR_TX_DROPS; i++)
		stats->tx_dropped += ipor_stat_read(ctx, i);

	stats->tx_errors += ipor_stat_read(ctx, IPOR_STAT_TX_TOO_BIG) +
			    ipor_stat_read(ctx, IPOR_STAT_TX_NO_MEMORY);
	stats->multicast = ipor_stat_read(ctx, IPOR_STAT_RX_MULTICAST);
	stats->rx_dropped += ipor_stat_read(ctx, IPOR_STAT_RX_NO_MEMORY) +
			     ipor_stat_read(ctx, IPOR_STAT_RX_PROTOCOL);
	stats->rx_length_errors = ipor_stat_read(ctx, IPOR_STAT_RX_SHORT) +
				  ipor_stat_read(ctx, IPOR_STAT_RX_OVERSIZE);
	stats->rx_errors = stats->rx_length_errors +
			   ipor_stat_read(ctx, IPOR_STAT_RX_BAD_HEADER) +
			   ipor_stat_read(ctx, IPOR_STAT_RX_ERROR);
}

static void ipor_get_queue_stats_rx(struct net_device *dev, int queue,
				    struct netdev_queue_stats_rx *stats)
{
	struct ipor_traffic tx, rx;

	ipor_queue_traffic(&ipor_link_of(dev)->io.queues[queue], &tx, &rx);
	stats->packets = rx.segments;
	stats->bytes = rx.bytes;
}

static void ipor_get_queue_stats_tx(struct net_device *dev, int queue,
				    struct netdev_queue_stats_tx *stats)
{
	struct ipor_traffic tx, rx;

	ipor_queue_traffic(&ipor_link_of(dev)->io.queues[queue], &tx, &rx);
	stats->packets = tx.segments;
	stats->bytes = tx.bytes;
}

/* What the vendor has received, and the queues that are no longer in use */
static void ipor_get_base_stats(struct net_device *dev,
				struct netdev_queue_stats_rx *rx,
				struct netdev_queue_stats_tx *tx)
{
	const struct ipor_link *link = ipor_link_of(dev);
	struct ipor_traffic sent, received;
	struct rtnl_link_stats64 vendor;
	unsigned int i;

	ipor_ud_vendor_stats(&link->ud, &vendor);
	rx->packets = vendor.rx_packets;
	rx->bytes = vendor.rx_bytes;
	tx->packets = 0;
	tx->bytes = 0;
	for (i = 0; i < link->io.nr_queues; i++) {
		ipor_queue_traffic(&link->io.queues[i], &sent, &received);
		if (i >= dev->real_num_tx_queues) {
			tx->packets += sent.segments;
			tx->bytes += sent.bytes;
		}
		if (i >= dev->real_num_rx_queues) {
			rx->packets += received.segments;
			rx->bytes += received.bytes;
		}
	}
}

const struct netdev_stat_ops ipor_stat_ops = {
	.get_queue_stats_rx	= ipor_get_queue_stats_rx,
	.get_queue_stats_tx	= ipor_get_queue_stats_tx,
	.get_base_stats		= ipor_get_base_stats,
};
