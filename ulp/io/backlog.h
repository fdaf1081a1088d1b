/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Packets that the stack has handed over, and that cannot leave yet. One limit
 * holds for all of a link's backlogs together.
 */
#ifndef _IPOR_IO_BACKLOG_H
#define _IPOR_IO_BACKLOG_H

#include <linux/sizes.h>
#include <linux/skbuff.h>

/* TCP small queues keeps a local flow within this, so it loses nothing. */
#define IPOR_BACKLOG_BYTES	SZ_4M
#define IPOR_CONN_BACKLOG_BYTES	SZ_16M
#define IPOR_LINK_BACKLOG_BYTES	SZ_64M

/*
 * The queue's transmit lock guards a backlog. The argument @total of each
 * function is the link's count of bytes, &ipor_io.backlog_bytes.
 */
struct ipor_backlog {
	struct sk_buff_head	skbs;
	int			bytes;
};

static inline void ipor_backlog_init(struct ipor_backlog *backlog)
{
	__skb_queue_head_init(&backlog->skbs);
	backlog->bytes = 0;
}

static inline bool ipor_backlog_is_empty(const struct ipor_backlog *backlog)
{
	return skb_queue_empty(&backlog->skbs);
}

/*
 * The most bytes for each of a connection's @sharers backlogs. Together they
 * get no more than the link has left, so slow peers always leave room.
 */
static inline int ipor_backlog_limit(const atomic_t *total, int sharers)
{
	int left = IPOR_LINK_BACKLOG_BYTES - atomic_read(total);

	left = min(left, IPOR_CONN_BACKLOG_BYTES);
	return min(left / sharers, IPOR_BACKLOG_BYTES);
}

static inline bool ipor_backlog_takes(const struct ipor_backlog *backlog,
				      const struct sk_buff *skb, int limit)
{
	return backlog->bytes + (int)skb->truesize <= limit;
}

static inline void ipor_backlog_charge(struct ipor_backlog *backlog,
				       atomic_t *total, int bytes)
{
	backlog->bytes += bytes;
	atomic_add(bytes, total);
}

static inline void ipor_backlog_add(struct ipor_backlog *backlog,
				    atomic_t *total, struct sk_buff *skb)
{
	ipor_backlog_charge(backlog, total, skb->truesize);
	__skb_queue_tail(&backlog->skbs, skb);
}

static inline struct sk_buff *ipor_backlog_take(struct ipor_backlog *backlog,
						atomic_t *total)
{
	struct sk_buff *skb = __skb_dequeue(&backlog->skbs);

	if (skb)
		ipor_backlog_charge(backlog, total, -skb->truesize);
	return skb;
}

/* Put @skbs, which are the rest of a packet that was cut up, at the front. */
static inline void ipor_backlog_requeue(struct ipor_backlog *backlog,
					atomic_t *total, struct sk_buff *skbs)
{
	struct sk_buff *skb, *next, *first = backlog->skbs.next;

	skb_list_walk_safe(skbs, skb, next) {
		ipor_backlog_charge(backlog, total, skb->truesize);
		__skb_queue_before(&backlog->skbs, first, skb);
	}
}

#endif /* _IPOR_IO_BACKLOG_H */
