// SPDX-License-Identifier: GPL-2.0
/* Packets that wait for their destination's path, or for a connection. */

#include "dest/table.h"
#include "io/tx.h"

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

void ipor_dest_hold(struct ipor_dest *dest, struct sk_buff *skb)
{
	struct ipor_dest_table *table = dest->list->table;
	struct sk_buff_head dropped;
	struct ipor_dest *oldest;

	/* The socket may have other destinations to send to meanwhile. */
	skb_orphan(skb);
	__skb_queue_head_init(&dropped);

	spin_lock_bh(&table->lock);
	if (dest->unlinked ||
	    skb_queue_len(&dest->held) >= IPOR_MAX_HELD_PACKETS) {
		__skb_queue_tail(&dropped, skb);
	} else {
		if (skb_queue_empty(&dest->held)) {
			list_add_tail(&dest->holder, &table->holders);
			/* The worker may have resolved it since we looked. */
			ipor_dest_schedule_locked(dest);
		}
		table->held_bytes += skb->truesize;
		__skb_queue_tail(&dest->held, skb);
	}
	/* The one that has waited longest is likeliest to be dead. */
	while (table->held_bytes > IPOR_MAX_HELD_BYTES) {
		oldest = list_first_entry(&table->holders, typeof(*dest),
					  holder);
		ipor_dest_take_held_locked(oldest, &dropped);
	}
	spin_unlock_bh(&table->lock);

	ipor_drop_all(table->ctx, &dropped, IPOR_STAT_TX_HOLD_FULL);
}

static void ipor_dest_take_held(struct ipor_dest *dest,
				struct sk_buff_head *skbs)
{
	__skb_queue_head_init(skbs);
	spin_lock_bh(&dest->list->table->lock);
	ipor_dest_take_held_locked(dest, skbs);
	spin_unlock_bh(&dest->list->table->lock);
}

void ipor_dest_drop_held(struct ipor_dest *dest)
{
	struct sk_buff_head skbs;

	ipor_dest_take_held(dest, &skbs);
	ipor_drop_all(dest->list->table->ctx, &skbs, IPOR_STAT_TX_UNRESOLVED);
}

void ipor_dest_resend(struct ipor_dest *dest)
{
	struct sk_buff_head skbs;
	struct sk_buff *skb;

	ipor_dest_take_held(dest, &skbs);
	while ((skb = __skb_dequeue(&skbs)))
		ipor_tx_direct(dest->list->table->ctx->dev, skb);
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
