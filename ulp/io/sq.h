/* SPDX-License-Identifier: GPL-2.0 */
/* Send rings, and the batch that their work requests are posted in. */
#ifndef _IPOR_IO_SQ_H
#define _IPOR_IO_SQ_H

#include "core/ctx.h"

#define IPOR_POST_BATCH	64
/* A segment takes two SGEs, and the last packet may take the most. */
#define IPOR_BATCH_SGES	(2 * IPOR_POST_BATCH + MAX_SKB_FRAGS)

struct ipor_queue;
struct ipor_sq;

/**
 * struct ipor_sq_attr - what a send ring's owner chooses
 * @transport: of its packets. A UD ring keeps the transmit queue's BQL.
 * @depth: how many packets it takes
 * @qkey: for UD
 * @wake: called in NAPI, under the transmit lock, when a full ring has room
 * @error: called in any context when the ring can send no more. Unless @posted,
 *	some of its requests never reached the device, and will never complete.
 */
struct ipor_sq_attr {
	enum ipor_transport	transport;
	u32			depth;
	u32			qkey;
	void			(*wake)(struct ipor_sq *sq);
	void			(*error)(struct ipor_sq *sq, bool posted);
};

/* The send side of a UD or RC queue pair. Its counts wrap at 2^32. */
struct ipor_sq {
	/* Constant */
	struct ipor_queue	*queue;
	struct ib_qp		*qp;
	struct ipor_sq_attr	attr;
	void			*slots;
	u32			slot_size;
	u32			mask;
	u32			max_inline;
	u32			max_sges;

	/* Under the transmit lock */
	u32			head;
	u32			signalled;	/* @head at the last signal */
	unsigned long		signalled_at;
	bool			full;		/* until @attr.wake */
	struct ipor_ah		*ah;		/* the latest; held */

	/* Guards the rest, which is NAPI's, against a connection's watchdog. */
	spinlock_t		tail_lock ____cacheline_aligned_in_smp;
	u32			tail;
	enum ib_wc_status	failure;	/* the first */
	/* RC only: from posting to completion, in ns. The longest fades. */
	u32			min_rtt;
	u32			max_rtt;

	/* The last completion, or the first request since. Both sides write. */
	unsigned long		progress_at;
};

/* Where a datagram goes */
struct ipor_target {
	struct ipor_ah	*ah;
	u32		qpn;
};

/* Work requests for one ring that wait to share a doorbell */
struct ipor_batch {
	struct ipor_sq	*sq;
	u32		count;
	u32		nr_sges;
	u32		mapped_bytes;	/* of the packets that are not inline */
	struct sk_buff	*inlined;	/* to free once posted */
	struct ib_ud_wr	wrs[IPOR_POST_BATCH];
	struct ib_sge	sges[IPOR_BATCH_SGES];
};

struct ipor_sq *ipor_sq_create(struct ipor_queue *queue,
			       const struct ipor_sq_attr *attr,
			       struct ib_qp_init_attr *init);
void ipor_sq_destroy(struct ipor_sq *sq);
void ipor_sq_send(struct ipor_sq *sq, struct sk_buff *skb,
		  const struct ipor_target *to, bool orphan);
int ipor_sq_drain(struct ipor_sq *sq);
bool ipor_sq_probe(struct ipor_sq *sq);
void ipor_sq_orphan(struct ipor_sq *sq);
void ipor_batch_post(struct ipor_queue *queue);

static inline u32 ipor_sq_posted(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->head);
}

static inline u32 ipor_sq_completed(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->tail);
}

/* Unsignalled requests bring no completion. */
static inline bool ipor_sq_awaits_completion(const struct ipor_sq *sq)
{
	return (s32)(READ_ONCE(sq->signalled) - ipor_sq_completed(sq)) > 0;
}

/* Since when, in jiffies, has it been waiting in vain? */
static inline unsigned long ipor_sq_waiting_since(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->progress_at);
}

/* The shortest time that a message has taken, in ns, or else U32_MAX */
static inline u32 ipor_sq_min_rtt(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->min_rtt);
}

/* The longest of late, or else 0 */
static inline u32 ipor_sq_max_rtt(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->max_rtt);
}

/* Returns IB_WC_SUCCESS, which is 0, unless a request has failed. */
static inline enum ib_wc_status ipor_sq_failure(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->failure);
}

#endif /* _IPOR_IO_SQ_H */
