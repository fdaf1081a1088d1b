/* SPDX-License-Identifier: GPL-2.0 */
/* Counts one direction of one queue. There is one writer at a time. */
#ifndef _IPOR_IO_TRAFFIC_H
#define _IPOR_IO_TRAFFIC_H

#include <linux/skbuff.h>
#include <linux/u64_stats_sync.h>

#include "stats.h"

struct ipor_traffic_stats {
	struct u64_stats_sync	sync;
	u64_stats_t		packets[IPOR_TRANSPORTS];
	u64_stats_t		later_segments;	/* after each first one */
	u64_stats_t		bytes;
};

void __ipor_traffic_add_segments(struct ipor_traffic_stats *stats,
				 const struct sk_buff *skb);

static inline void ipor_traffic_add(struct ipor_traffic_stats *stats,
				    enum ipor_transport transport,
				    unsigned int bytes)
{
	u64_stats_update_begin(&stats->sync);
	u64_stats_inc(&stats->packets[transport]);
	u64_stats_add(&stats->bytes, bytes);
	u64_stats_update_end(&stats->sync);
}

/*
 * After ipor_traffic_add(): count a GSO packet as the segments that stock would
 * have on the wire. @skb has its network header set.
 */
static inline void ipor_traffic_add_segments(struct ipor_traffic_stats *stats,
					     const struct sk_buff *skb)
{
	if (skb_is_gso(skb))
		__ipor_traffic_add_segments(stats, skb);
}

static inline void ipor_traffic_read(const struct ipor_traffic_stats *stats,
				     struct ipor_traffic *traffic)
{
	unsigned int start, i;

	do {
		start = u64_stats_fetch_begin(&stats->sync);
		for (i = 0; i < IPOR_TRANSPORTS; i++)
			traffic->packets[i] =
				u64_stats_read(&stats->packets[i]);
		traffic->segments = u64_stats_read(&stats->later_segments);
		traffic->bytes = u64_stats_read(&stats->bytes);
	} while (u64_stats_fetch_retry(&stats->sync, start));
	traffic->segments += ipor_traffic_packets(traffic);
}

#endif /* _IPOR_IO_TRAFFIC_H */
