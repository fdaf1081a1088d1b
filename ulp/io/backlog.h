/* SPDX-License-Identifier: GPL-2.0 */
/* Packets that wait to be sent, and the memory that they hold. */
#ifndef _IPOR_IO_BACKLOG_H
#define _IPOR_IO_BACKLOG_H

#include <linux/sizes.h>
#include <linux/skbuff.h>

#define IPOR_BACKLOG_BYTES	SZ_4M
#define IPOR_LINK_BACKLOG_BYTES	SZ_64M

/* Under the queue's transmit lock */
struct ipor_backlog {
	struct sk_buff_head	skbs;
	int			bytes;
	atomic_t		*link_bytes;	/* in all the link's backlogs */
};

static inline void ipor_backlog_init(struct ipor_backlog *backlog,
				     atomic_t *link_bytes)
{
	__skb_queue_head_init(&backlog->skbs);
	backlog->bytes = 0;
	backlog->link_bytes = link_bytes;
}

static inline bool ipor_backlog_is_empty(const struct ipor_backlog *backlog)
{
	return skb_queue_empty(&backlog->skbs);
}

/* A backlog gets no more than the link has left, so slow peers leave room. */
static inline bool ipor_backlog_is_full(const struct ipor_backlog *backlog)
{
	int left = IPOR_LINK_BACKLOG_BYTES - atomic_read(backlog->link_bytes);

	return backlog->bytes > min(left, IPOR_BACKLOG_BYTES);
}

static inline void ipor_backlog_add(struct ipor_backlog *backlog,
				    struct sk_buff *skb)
{
	backlog->bytes += skb->truesize;
	atomic_add(skb->truesize, backlog->link_bytes);
	__skb_queue_tail(&backlog->skbs, skb);
}

static inline struct sk_buff *ipor_backlog_take(struct ipor_backlog *backlog)
{
	struct sk_buff *skb = __skb_dequeue(&backlog->skbs);

	if (skb) {
		backlog->bytes -= skb->truesize;
		atomic_sub(skb->truesize, backlog->link_bytes);
	}
	return skb;
}

#endif /* _IPOR_IO_BACKLOG_H */
