// SPDX-License-Identifier: GPL-2.0
/*
 * A lane gains only on GSO packets, and by default takes only TCP's. TCP shows
 * what has arrived, has a socket for each peer, and waits for a lost packet
 * anyway. Datagrams would lose their order and their independence on a lane.
 *
 * In connected mode, as with ib_ipoib, every packet takes the connection.
 */

#include <linux/jhash.h>
#include <linux/moduleparam.h>
#include <net/tcp.h>

#include "io/ip.h"
#include "rc/peer.h"

unsigned int ipor_connect_threshold = SZ_1M;
module_param_named(connect_threshold, ipor_connect_threshold, uint, 0644);
MODULE_PARM_DESC(connect_threshold,
		 "Bytes of bulk in a second that open a connection; with 0, all packets take connections");

static unsigned int ipor_peer_connections = 4;
module_param_named(peer_connections, ipor_peer_connections, uint, 0644);
MODULE_PARM_DESC(peer_connections,
		 "Transmit queues, and so connections, that bulk to one peer uses; 0 for all");

static struct ipor_bulk_bucket *ipor_bulk_bucket(struct ipor_bulk *bulk,
						 struct sk_buff *skb)
{
	return &bulk->buckets[skb_get_hash(skb) % IPOR_BULK_BUCKETS];
}

/* Writing for each packet would bounce the line among the queues. */
static void ipor_bulk_touch(u32 *time)
{
	if ((u32)jiffies - READ_ONCE(*time) > IPOR_BULK_TIME / 8)
		WRITE_ONCE(*time, jiffies);
}

static bool ipor_bulk_is_recent(const u32 *time)
{
	return (u32)jiffies - READ_ONCE(*time) <= IPOR_BULK_TIME;
}

/* Keep the flow of @skb on its queue while it has data under way. */
void ipor_bulk_mark_on_lane(struct ipor_bulk *bulk, struct sk_buff *skb)
{
	ipor_bulk_touch(&ipor_bulk_bucket(bulk, skb)->on_lane_at);
}

static u16 ipor_bulk_nr_queues(const struct ipor_rc *rc)
{
	return min(READ_ONCE(rc->ctx->dev->real_num_tx_queues),
		   ipor_ud_max_rc_channels(rc->ud));
}

/* Map @queue to one of the few neighbouring ones that the peer's bulk uses. */
static u16 ipor_bulk_fold(const struct sk_buff *skb, u16 queue, u16 count)
{
	unsigned int share = READ_ONCE(ipor_peer_connections), first;

	if (!share || share >= count)
		return queue % count;

	first = reciprocal_scale(jhash(skb->data, INFINIBAND_ALEN, 0), count);
	return (first + (queue + count - first) % count % share) % count;
}

/* Is @queue one of those for bulk to the peer that @skb is for? */
bool ipor_bulk_is_usual_queue(const struct ipor_rc *rc,
			      const struct sk_buff *skb, u16 queue)
{
	return netdev_get_num_tc(rc->ctx->dev) ||
	       ipor_bulk_fold(skb, queue, ipor_bulk_nr_queues(rc)) == queue;
}

/* A flow that followed its thread by XPS would open a lane on each CPU. */
static u16 ipor_bulk_queue(const struct ipor_rc *rc, struct sk_buff *skb,
			   struct net_device *sb_dev)
{
	u16 count = ipor_bulk_nr_queues(rc);

	if (!READ_ONCE(ipor_peer_connections) &&
	    count == READ_ONCE(rc->ctx->dev->real_num_tx_queues))
		return netdev_pick_tx(rc->ctx->dev, skb, sb_dev);
	return ipor_bulk_fold(skb, reciprocal_scale(skb_get_hash(skb), count),
			       count);
}

/* Is the flow of @skb the one that has the loan? That keeps the loan alive. */
static bool ipor_loan_renew(struct ipor_loan *loan, struct sk_buff *skb)
{
	if (READ_ONCE(loan->hash) != skb_get_hash(skb) ||
	    !ipor_bulk_is_recent(&loan->used_at))
		return false;

	ipor_bulk_touch(&loan->used_at);
	return true;
}

/*
 * A flow that is free to move takes an open lane if its @usual queue has none,
 * since opening one takes many firmware commands. A stream may never be free
 * again, so a link lends to one flow at a time, and the others spread out.
 */
static u16 ipor_loan_choose(struct ipor_loan *loan, struct sk_buff *skb,
			    const struct ipor_rc_peer *peer, u16 usual,
			    bool borrows)
{
	u16 open = ipor_rc_peer_next_open(peer, usual);

	if (open == usual) {
		if (borrows)
			WRITE_ONCE(loan->used_at, jiffies - 2 * IPOR_BULK_TIME);
		return usual;
	}
	if (!borrows && ipor_bulk_is_recent(&loan->used_at))
		return usual;

	WRITE_ONCE(loan->hash, skb_get_hash(skb));
	WRITE_ONCE(loan->queue, open);
	WRITE_ONCE(loan->used_at, jiffies);
	return open;
}

/* Flows share buckets, but a mistake changes a queue only when it is safe. */
static u16 ipor_bulk_socket_queue(struct ipor_rc *rc, struct sk_buff *skb,
				  struct sock *sk, struct net_device *sb_dev,
				  const struct ipor_rc_peer *peer)
{
	struct ipor_bulk_bucket *bucket = ipor_bulk_bucket(&rc->bulk, skb);
	bool on_lane = ipor_bulk_is_recent(&bucket->on_lane_at);
	struct ipor_loan *loan = &rc->bulk.loan;
	struct net_device *dev = rc->ctx->dev;
	bool borrows, may_move;
	u16 index;

	if (peer && !ipor_rc_peer_refuses_lanes(peer) &&
	    ipor_rc_mode(rc) != IPOR_MODE_DATAGRAM)
		ipor_bulk_touch(&bucket->gso_at);
	else if (!on_lane && !ipor_bulk_is_recent(&bucket->gso_at))
		return netdev_pick_tx(dev, skb, sb_dev);

	borrows = ipor_loan_renew(loan, skb);
	/* What has left a lane's ring may still await the receiver's poll. */
	may_move = peer && skb->ooo_okay &&
		   (!on_lane || tcp_rtx_queue_empty(sk));
	/* Newer kernels' sk_tx_queue_get() forgets the queue every second. */
	index = READ_ONCE(sk->sk_tx_queue_mapping);
	if (!may_move && index < READ_ONCE(dev->real_num_tx_queues))
		return index;

	/* A socket also loses its queue when its route is flushed. */
	index = ipor_bulk_queue(rc, skb, sb_dev);
	if (may_move)
		index = ipor_loan_choose(loan, skb, peer, index, borrows);
	else if (borrows)
		index = READ_ONCE(loan->queue) % ipor_bulk_nr_queues(rc);
	sk_tx_queue_set(sk, index);
	return index;
}

/*
 * Choose the queue of a packet whose peer may take connections. @skb has the
 * stack's header in its linear part. @peer is NULL unless ipor_rc_may_open()
 * holds, and the caller's RCU lock keeps it. If the peer refuses lanes, the
 * host's own TCP follows XPS as it does with ib_ipoib.
 *
 * A flow must not change its queue while it has packets there. Only a TCP
 * socket of this namespace says when that is, so any other flow that may turn
 * out to be bulk takes bulk's queue from the start, and in every mode.
 */
u16 ipor_rc_select_queue(struct ipor_rc *rc, struct sk_buff *skb,
			 struct net_device *sb_dev,
			 const struct ipor_rc_peer *peer)
{
	struct sock *sk = ipor_skb_socket(skb);
	struct net_device *dev = rc->ctx->dev;

	if (netdev_get_num_tc(dev))
		return netdev_pick_tx(dev, skb, sb_dev);
	if (!sk || (ipor_rc_takes_all(rc) &&
		    ipor_rc_mode(rc) != IPOR_MODE_DATAGRAM))
		return ipor_bulk_queue(rc, skb, sb_dev);
	if (!ipor_sock_is_tcp(sk))
		return netdev_pick_tx(dev, skb, sb_dev);
	if (!net_eq(sock_net(sk), dev_net(dev)))
		return ipor_bulk_queue(rc, skb, sb_dev);
	return ipor_bulk_socket_queue(rc, skb, sk, sb_dev, peer);
}

/* Is a connection worth its firmware commands now? Races only lose counts. */
bool ipor_volume_add(struct ipor_volume *volume, const struct sk_buff *skb)
{
	unsigned int threshold = READ_ONCE(ipor_connect_threshold);
	unsigned int bytes = skb->len;

	if (!threshold)
		return true;
	if (!skb_is_gso(skb))
		return false;

	if (jiffies - READ_ONCE(volume->since) > IPOR_BULK_TIME)
		WRITE_ONCE(volume->since, jiffies);
	else
		bytes += READ_ONCE(volume->bytes);

	WRITE_ONCE(volume->bytes, bytes < threshold ? bytes : 0);
	return bytes >= threshold;
}

void ipor_bulk_init(struct ipor_bulk *bulk)
{
	u32 long_ago = jiffies - 2 * IPOR_BULK_TIME, i;

	bulk->loan.used_at = long_ago;
	for (i = 0; i < IPOR_BULK_BUCKETS; i++) {
		bulk->buckets[i].gso_at = long_ago;
		bulk->buckets[i].on_lane_at = long_ago;
	}
}
