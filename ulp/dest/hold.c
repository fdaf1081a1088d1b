// SPDX-License-Identifier: GPL-2.0
/*
 * Packets that wait for their destination's path, or for a connection. Later
 * packets of their flows wait behind them.
 */

#include "dest/table.h"

#define IPOR_MAX_HELD_PACKETS	64	/* for each destination */
#define IPOR_MAX_HELD_BYTES	SZ_8M	/* for each link */

static void ipor_dest_take_held_locked(struct ipor_dest *dest,
				       struct sk_buff_head *skbs)
{
	struct ipor_dest_table *table = dest->list->table;
	struct sk_buff *skb;

	lockdep_assert_held(&table->lock);
	skb_queue_walk(&dest->held, skb)
		table->held_bytes -= skb->truesize;
	skb_queue_splice_tail_init(&dest->held, skbs);
	list_del_init(&dest->holder);
}

static struct sk_buff *ipor_dest_find_flow(struct ipor_dest *dest, u32 hash)
{
	struct sk_buff *skb;

	lockdep_assert_held(&dest->list->table->lock);
	skb_queue_walk(&dest->held, skb)
		if (skb_get_hash_raw(skb) == hash)
			return skb;
	return NULL;
}

bool __ipor_dest_holds_flow(struct ipor_dest *dest, struct sk_buff *skb)
{
	u32 hash = skb_get_hash(skb);
	bool found;

	spin_lock_bh(&dest->list->table->lock);
	found = ipor_dest_find_flow(dest, hash);
	spin_unlock_bh(&dest->list->table->lock);
	return found;
}

static void ipor_dest_append(struct ipor_dest *dest, struct sk_buff *skb)
{
	struct sk_buff *earlier = ipor_dest_find_flow(dest, skb->hash);
	struct ipor_dest_table *table = dest->list->table;

	/* Packets are resent queue by queue, so a flow must keep to one. */
	if (earlier)
		skb_copy_queue_mapping(skb, earlier);
	if (skb_queue_empty(&dest->held))
		list_add_tail(&dest->holder, &table->holders);
	/* The worker may have resent the others since the caller looked. */
	if (skb_queue_empty(&dest->held) || ipor_dest_is_resolved(dest))
		ipor_dest_schedule_locked(dest);
	table->held_bytes += skb->truesize;
	__skb_queue_tail(&dest->held, skb);
}

void ipor_dest_hold(struct ipor_dest *dest, struct sk_buff *skb)
{
	struct ipor_dest_table *table = dest->list->table;
	struct sk_buff_head dropped;
	struct ipor_dest *oldest;

	/* The socket may have other destinations to send to meanwhile. */
	skb_orphan(skb);
	skb_get_hash(skb);
	__skb_queue_head_init(&dropped);

	spin_lock_bh(&table->lock);
	if (dest->unlinked ||
	    skb_queue_len(&dest->held) >= IPOR_MAX_HELD_PACKETS)
		__skb_queue_tail(&dropped, skb);
	else
		ipor_dest_append(dest, skb);
	/* The one that has waited longest is likeliest to be dead. */
	while (table->held_bytes > IPOR_MAX_HELD_BYTES) {
		oldest = list_first_entry(&table->holders, typeof(*dest),
					  holder);
		ipor_dest_take_held_locked(oldest, &dropped);
	}
	spin_unlock_bh(&table->lock);

	ipor_drop_all(table->ctx, &dropped, IPOR_STAT_TX_HOLD_FULL);
}

void ipor_dest_drop_held(struct ipor_dest *dest)
{
	struct ipor_dest_table *table = dest->list->table;
	struct sk_buff_head skbs;

	__skb_queue_head_init(&skbs);
	spin_lock_bh(&table->lock);
	ipor_dest_take_held_locked(dest, &skbs);
	spin_unlock_bh(&table->lock);
	ipor_drop_all(table->ctx, &skbs, IPOR_STAT_TX_UNRESOLVED);
}

/* The transmit lock keeps later packets out until these are sent or held. */
static void ipor_dest_resend_queue(struct ipor_dest *dest, unsigned int index)
{
	struct ipor_dest_table *table = dest->list->table;
	struct net_device *dev = table->ctx->dev;
	struct netdev_queue *txq = netdev_get_tx_queue(dev, index);
	struct sk_buff *skb, *next;
	struct sk_buff_head skbs;

	__skb_queue_head_init(&skbs);
	__netif_tx_lock_bh(txq);
	spin_lock(&table->lock);
	skb_queue_walk_safe(&dest->held, skb, next) {
		if (skb_get_queue_mapping(skb) != index)
			continue;

		table->held_bytes -= skb->truesize;
		__skb_unlink(skb, &dest->held);
		__skb_queue_tail(&skbs, skb);
	}
	if (skb_queue_empty(&dest->held))
		list_del_init(&dest->holder);
	spin_unlock(&table->lock);

	while ((skb = __skb_dequeue(&skbs)))
		ipor_tx_resend(txq, skb);
	__netif_tx_unlock_bh(txq);
}

/* In the worker, without a transmit lock */
void ipor_dest_resend(struct ipor_dest *dest)
{
	DECLARE_BITMAP(queues, IPOR_MAX_QUEUES) = {};
	struct sk_buff *skb;
	unsigned int index;

	spin_lock_bh(&dest->list->table->lock);
	skb_queue_walk(&dest->held, skb)
		__set_bit(skb_get_queue_mapping(skb), queues);
	spin_unlock_bh(&dest->list->table->lock);

	for_each_set_bit(index, queues, IPOR_MAX_QUEUES)
		ipor_dest_resend_queue(dest, index);
}

/* @err is why @skb has no destination to wait for. */
void ipor_dest_drop_unroutable(struct ipor_ctx *ctx, struct sk_buff *skb,
			       int err)
{
	if (err == -EINVAL)
		ipor_drop(ctx, skb, IPOR_STAT_TX_BAD_HEADER);
	else if (err == -ENOSPC)
		ipor_drop(ctx, skb, IPOR_STAT_TX_TABLE_FULL);
	else
		ipor_drop(ctx, skb, IPOR_STAT_TX_NO_MEMORY);
}
