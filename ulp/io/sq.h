/* SPDX-License-Identifier: GPL-2.0 */
/* Send rings, and the batch that their work requests are posted in. */
#ifndef _IPOR_IO_SQ_H
#define _IPOR_IO_SQ_H

#include "core/ctx.h"
#include "io/backlog.h"
#include "io/window.h"

#define IPOR_POST_BATCH	64

struct ipor_queue;
struct ipor_sq;

/*
 * Called in any context when a ring can send no more. Unless @posted, some of
 * its requests never reached the device, and so will never complete.
 */
typedef void ipor_sq_error_fn(struct ipor_sq *sq, bool posted);

struct ipor_sq_attr {
	enum ipor_transport	transport;
	u32			depth;
	u32			qkey;	/* UD only */
	ipor_sq_error_fn	*error;
	/* RC only. Called in NAPI while the path needs a deeper ring. */
	void			(*cramped)(struct ipor_sq *sq);
};

/* The send side of a UD or RC queue pair */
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
	bool			full;		/* packets go to @backlog */
	struct ipor_ah		*ah;		/* the latest; held */
	struct ipor_backlog	backlog;

	/* Guards the rest, which is NAPI's, against a connection's watchdog. */
	spinlock_t		tail_lock ____cacheline_aligned_in_smp;
	u32			tail;
	u32			limit;		/* for @head */
	enum ib_wc_status	failure;	/* the first */
	struct ipor_window	window;		/* RC only */

	/* The last completion, or the first request since. Both sides write. */
	unsigned long		progress_at;
};

/* Where a packet goes. RC needs only the ring. */
struct ipor_target {
	struct ipor_sq	*sq;
	struct ipor_ah	*ah;
	u32		qpn;
};

/* Work requests for one ring that wait to share a doorbell */
struct ipor_batch {
	struct ipor_sq	*sq;
	u32		count;
	u32		mapped_bytes;	/* of the packets that are not inline */
	struct sk_buff	*inlined;	/* to free once posted */
	struct ib_ud_wr	wrs[IPOR_POST_BATCH];
};

struct ipor_sq *ipor_sq_create(struct ipor_queue *queue,
			       const struct ipor_sq_attr *attr,
			       struct ib_qp_init_attr *init);
void ipor_sq_destroy(struct ipor_sq *sq);
void ipor_sq_send(const struct ipor_target *to, struct sk_buff *skb);
int ipor_sq_drain(struct ipor_sq *sq);
void ipor_sq_drop_backlog(struct ipor_sq *sq);
bool ipor_sq_probe(struct ipor_sq *sq);
void ipor_sq_orphan(struct ipor_sq *sq);
void ipor_sq_start_credits(struct ipor_sq *sq);
bool ipor_sq_grant(struct ipor_sq *sq, u32 count, u32 credit);
void ipor_sq_lapse_credit(struct ipor_sq *sq);
void ipor_batch_post(struct ipor_queue *queue);

/* How many requests the ring has taken, modulo 2^32 */
static inline u32 ipor_sq_posted(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->head);
}

/* How many of them have completed, modulo 2^32 */
static inline u32 ipor_sq_completed(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->tail);
}

/* How many it has taken or will take from its backlog, modulo 2^32 */
static inline u32 ipor_sq_accepted(const struct ipor_sq *sq)
{
	return sq->head + skb_queue_len(&sq->backlog.skbs);
}

/* Has a lane's receiver reported the first @count of them as consumed? */
static inline bool ipor_sq_has_delivered(const struct ipor_sq *sq, u32 count)
{
	return (s32)(READ_ONCE(sq->window.consumed) - count) >= 0;
}

/* Unsignalled requests bring no completion. */
static inline bool ipor_sq_awaits_completion(const struct ipor_sq *sq)
{
	return (s32)(READ_ONCE(sq->signalled) - ipor_sq_completed(sq)) > 0;
}

/* Is a completion or a credit due? */
static inline bool ipor_sq_is_waiting(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->full) || ipor_sq_awaits_completion(sq);
}

/* Since when, in jiffies, has it been waiting in vain? */
static inline unsigned long ipor_sq_waiting_since(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->progress_at);
}

/* The shortest time that a message has taken, in ns, or else U32_MAX */
static inline u32 ipor_sq_min_rtt(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->window.min_rtt);
}

/* The longest of late, or else 0 */
static inline u32 ipor_sq_max_rtt(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->window.max_rtt);
}

/* Returns IB_WC_SUCCESS, which is 0, unless a request has failed. */
static inline enum ib_wc_status ipor_sq_failure(const struct ipor_sq *sq)
{
	return READ_ONCE(sq->failure);
}

#endif /* _IPOR_IO_SQ_H */
