/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The datapath. A queue is a CQ, the NAPI instance that polls it, and the send
 * and receive rings that complete on it. Queues share no lock.
 */
#ifndef _IPOR_QUEUE_H
#define _IPOR_QUEUE_H

#include <linux/dim.h>
#include <linux/u64_stats_sync.h>

#include "ulp.h"

#define IPOR_POST_BATCH	64
#define IPOR_POLL_BATCH	32

struct ipor_ah;
struct ipor_conn;

struct ipor_send_slot {
	struct ib_cqe	cqe;
	struct ipor_sq	*sq;
	struct sk_buff	*skb;		/* NULL if it was sent inline */
	struct ipor_ah	*old_ah;	/* earlier slots' handle, to put */
	u32		seq;
	u32		nr_sges;
	struct ib_sge	sges[];
};

/* The send side of a UD or RC queue pair */
struct ipor_sq {
	struct ipor_queue	*queue;
	struct ipor_conn	*conn;		/* NULL for UD */
	struct ib_qp		*qp;
	void			*slots;
	u32			slot_size;
	u32			mask;
	u32			depth;
	u32			max_inline;
	enum ipor_transport	transport;

	/* Under the transmit lock */
	u32			head;
	u32			signalled;	/* @head at the last signal */
	unsigned long		signalled_at;
	bool			full;		/* packets go to @backlog */
	struct ipor_ah		*ah;		/* the latest, held */
	struct sk_buff_head	backlog;
	u32			backlog_bytes;

	/* NAPI's */
	u32			tail ____cacheline_aligned_in_smp;
	bool			failed;
};

/* Where a packet goes. An RC send queue needs no more. */
struct ipor_target {
	struct ipor_sq	*sq;
	struct ipor_ah	*ah;
	u32		qpn;
};

/* Work requests for one send queue, waiting to share a doorbell */
struct ipor_batch {
	struct ipor_sq	*sq;
	u32		count;
	u32		held_bytes;	/* of packets that await completion */
	struct sk_buff	*inlined;	/* to free once posted */
	struct ib_ud_wr	wrs[IPOR_POST_BATCH];
};

struct ipor_recv_slot {
	struct ib_cqe		cqe;
	struct ipor_rq		*rq;
	struct ib_recv_wr	wr;
	void			*head;
	struct ib_sge		*page_sges;
	struct page		**pages;
	struct ib_sge		sges[];
};

struct ipor_rq_attr {
	u32	depth;
	u32	max_depth;	/* for ipor_rq_resize(), or 0 */
	u32	head_len;
	u32	nr_pages;	/* a slot's size, and the most SGEs that its pages take */
	void	(*done)(struct ib_cq *cq, struct ib_wc *wc);
};

/* The buffers of a receive queue or an SRQ. NAPI's, once filled. */
struct ipor_rq {
	struct ipor_queue	*queue;
	struct ib_qp		*qp;
	struct ib_srq		*srq;
	struct page_pool	*pool;
	struct page_pool	*large_pool;	/* or NULL */
	void			(*done)(struct ib_cq *cq, struct ib_wc *wc);
	void			*slots;
	void			*end;		/* slots from here on are not reposted */
	u32			slot_size;
	u32			depth;
	u32			max_depth;
	u32			buffer_size;
	u32			head_len;
	u32			nr_pages;
	u32			active;		/* slots that have not been flushed */
};

struct ipor_queue_stats {
	struct u64_stats_sync	sync;
	u64_stats_t		packets[IPOR_TRANSPORTS];
	u64_stats_t		bytes;
};

/* Running totals, for telling one kind of load from another */
struct ipor_load {
	u32	completions;
	u32	sent;
	u32	received;
	u32	messages;
	u64	bytes;
};

struct ipor_queue {
	struct ipor_link	*link;
	struct netdev_queue	*txq;		/* NULL if it only receives */
	struct ib_cq		*cq;
	unsigned int		index;

	/* Under the link's rings_lock while it is live, else the worker's */
	struct ipor_sq		*ud_sq;		/* replaced under the transmit lock */
	u32			ud_qpn;
	struct ipor_sq		*old_sq;	/* its predecessor, still flushing */
	unsigned long		replaced_at;

	/* The worker's */
	struct ipor_rq		*shared_rq;
	unsigned int		nr_inbound;
	unsigned int		cq_room;

	struct sk_buff_head	too_big;	/* for NAPI to report */
	struct sk_buff_head	diverted;	/* by other queues, for NAPI to send */

	/* Under the transmit lock */
	struct ipor_queue_stats	tx ____cacheline_aligned_in_smp;
	u32			messages;	/* small packets, other than ACKs */
	struct ipor_batch	batch;

	/* NAPI's */
	struct napi_struct	napi ____cacheline_aligned_in_smp;
	struct ipor_queue_stats	rx;
	struct list_head	received;	/* from lanes, to pass up together */
	struct ipor_rq		*repost_rq;
	struct ib_recv_wr	*reposts;
	bool			redirected;	/* by XDP, and not yet flushed */
	bool			adaptive;	/* written under RTNL */
	u16			interrupts;
	u32			completions;
	unsigned long		sampled_at;
	struct ipor_load	load;
	struct dim		dim;
	struct ib_wc		wcs[IPOR_POLL_BATCH];
};

static inline void ipor_queue_account(struct ipor_queue_stats *stats,
				      enum ipor_transport transport,
				      unsigned int bytes)
{
	u64_stats_update_begin(&stats->sync);
	u64_stats_inc(&stats->packets[transport]);
	u64_stats_add(&stats->bytes, bytes);
	u64_stats_update_end(&stats->sync);
}

/* What precedes the IP packet in a UD receive */
struct ipor_ud_head {
	union rdma_network_hdr	grh;
	struct ipor_encap	encap;
};

#define IPOR_UD_HEAD_LEN	offsetofend(struct ipor_ud_head, encap)

static inline int ipor_qp_move(struct ib_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ib_modify_qp(qp, &attr, IB_QP_STATE);
}

/* queue.c */
int ipor_queues_create(struct ipor_link *link);
void ipor_queues_destroy(struct ipor_link *link);
void ipor_queue_purge(struct ipor_queue *queue);

/* moderation.c */
void ipor_moderation_init(struct ipor_queue *queue);
void ipor_moderation_exit(struct ipor_queue *queue);
void ipor_moderation_sample(struct ipor_queue *queue);

/* datapath.c: in pairs, of which the second undoes the first */
int ipor_datapath_init(struct ipor_link *link);
void ipor_datapath_exit(struct ipor_link *link);
int ipor_datapath_build(struct ipor_link *link);
void ipor_datapath_destroy(struct ipor_link *link);
void ipor_datapath_start(struct ipor_link *link);
void ipor_datapath_stop(struct ipor_link *link);

struct ipor_sq *ipor_ud_create_sq(struct ipor_queue *queue, u32 depth);

/* rings.c */
void ipor_rings_catch_up(struct ipor_link *link);
void ipor_rings_repair(struct ipor_link *link);

/* sq.c */
struct ipor_sq *ipor_sq_create(struct ipor_queue *queue,
			       struct ib_qp_init_attr *init, u32 depth);
void ipor_sq_destroy(struct ipor_sq *sq);
void ipor_sq_send(const struct ipor_target *to, struct sk_buff *skb);
int ipor_sq_flush(struct ipor_sq *sq);
void ipor_sq_drop_backlog(struct ipor_sq *sq);
void ipor_batch_post(struct ipor_queue *queue);

/* rq.c */
struct ipor_rq *ipor_rq_create(struct ipor_queue *queue, const struct ipor_rq_attr *attr);
void ipor_rq_destroy(struct ipor_rq *rq);
int ipor_rq_fill(struct ipor_rq *rq);
int ipor_rq_resize(struct ipor_rq *rq, u32 depth);
void ipor_rq_read_head(struct ipor_recv_slot *slot, void *buf);
void ipor_rq_read(struct ipor_recv_slot *slot, u32 index, u32 offset, void *buf, u32 len);
struct sk_buff *ipor_rq_take(struct ipor_recv_slot *slot, u32 offset, u32 len);
void ipor_rq_recycle(struct ipor_recv_slot *slot);
void ipor_rq_repost(struct ipor_queue *queue);

/* rx.c */
void ipor_rx_ud_done(struct ib_cq *cq, struct ib_wc *wc);
void ipor_rx_conn_done(struct ib_cq *cq, struct ib_wc *wc);

/* tx.c */
void ipor_tx_send_diverted(struct ipor_queue *queue);

/* offload.c */
bool ipor_tx_fits(const struct sk_buff *skb, unsigned int mtu);
void ipor_tx_datagram(struct ipor_queue *queue, struct sk_buff *skb,
		      struct ipor_ah *ah, u32 qpn);
void ipor_tx_connected(struct ipor_conn *conn, struct sk_buff *skb);
void ipor_tx_report_too_big(struct ipor_queue *queue);

#endif /* _IPOR_QUEUE_H */
