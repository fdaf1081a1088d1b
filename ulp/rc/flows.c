// SPDX-License-Identifier: GPL-2.0
/*
 * A connection gains only on large packets. A small one costs less by UD, where
 * it spends no large buffer and waits behind no bulk. But a flow must keep its
 * order, so its small packets follow its large ones.
 */

#include <linux/jhash.h>
#include <linux/moduleparam.h>
#include <net/tcp.h>

#include "rc/flows.h"
#include "wire.h"

/* A flow is bulk for this long after a large packet. */
#define IPOR_BULK_TIME	HZ

static unsigned int ipor_connect_threshold = SZ_1M;
module_param_named(connect_threshold, ipor_connect_threshold, uint, 0644);
MODULE_PARM_DESC(connect_threshold,
		 "Bytes of bulk in a second that open a connection; with 0, all packets count as bulk");

static unsigned int ipor_peer_connections = 4;
module_param_named(peer_connections, ipor_peer_connections, uint, 0644);
MODULE_PARM_DESC(peer_connections,
		 "Transmit queues, and so connections, that bulk to one peer uses; 0 for all");

static bool ipor_flows_is_recent(const u32 *time)
{
	return (u32)jiffies - READ_ONCE(*time) <= IPOR_BULK_TIME;
}

/* Writing for each packet would bounce the line among the queues. */
static void ipor_flows_touch(u32 *time)
{
	if ((u32)jiffies - READ_ONCE(*time) > IPOR_BULK_TIME / 8)
		WRITE_ONCE(*time, jiffies);
}

static u32 *ipor_flows_bucket(struct ipor_flows *flows, struct sk_buff *skb)
{
	return &flows->buckets[skb_get_hash(skb) % IPOR_FLOW_BUCKETS];
}

/**
 * ipor_flows_is_bulk() - note a packet, and tell whether a connection suits it
 * @flows: the link's flows
 * @skb: the packet, which starts with the stack's header
 * @ud_mtu: the link's
 *
 * Return: true if its flow carries large packets.
 */
bool ipor_flows_is_bulk(struct ipor_flows *flows, struct sk_buff *skb,
			unsigned int ud_mtu)
{
	if (!READ_ONCE(ipor_connect_threshold))
		return true;

	if (skb_is_gso(skb) || skb->len > IPOR_HARD_LEN + ud_mtu) {
		ipor_flows_touch(&flows->any);
		ipor_flows_touch(ipor_flows_bucket(flows, skb));
		return true;
	}

	/* TCP does not mind an ACK that overtakes data. */
	return ipor_flows_is_recent(&flows->any) && !skb_is_tcp_pure_ack(skb) &&
	       ipor_flows_is_recent(ipor_flows_bucket(flows, skb));
}

/**
 * ipor_flows_fold_queue() - keep a peer's bulk to a few queues
 * @skb: the packet, with the stack's header in its linear part
 * @queue: the one that its flow would take
 * @count: how many there are
 *
 * Return: one of the queues that follow the peer's first.
 */
u16 ipor_flows_fold_queue(const struct sk_buff *skb, u16 queue, u16 count)
{
	unsigned int share = READ_ONCE(ipor_peer_connections);

	if (!share || share >= count)
		return queue;
	return (reciprocal_scale(jhash(skb->data, INFINIBAND_ALEN, 0), count) +
		queue % share) % count;
}

/* Is a connection worth its firmware commands now? Races only lose counts. */
bool ipor_volume_add(struct ipor_volume *volume, unsigned int bytes)
{
	bool enough;

	if (jiffies - READ_ONCE(volume->since) > IPOR_BULK_TIME)
		WRITE_ONCE(volume->since, jiffies);
	else
		bytes += READ_ONCE(volume->bytes);

	enough = bytes >= READ_ONCE(ipor_connect_threshold);
	WRITE_ONCE(volume->bytes, enough ? 0 : bytes);
	return enough;
}

void ipor_flows_init(struct ipor_flows *flows)
{
	flows->any = jiffies - 2 * IPOR_BULK_TIME;
	memset32(flows->buckets, flows->any, IPOR_FLOW_BUCKETS);
}
