/* SPDX-License-Identifier: GPL-2.0 */
/*
 * UD by verbs. The queue pair in the link's address only receives, on queue 0.
 * It lives as long as its CQ, so that a restart keeps the address. Each queue
 * sends through a queue pair of its own. Some IPoIB drivers reply to a packet's
 * source QPN, so except on RoCE those queue pairs receive as well.
 */
#ifndef _IPOR_UD_VERBS_H
#define _IPOR_UD_VERBS_H

#include "ud/ud.h"

/* What precedes the IP packet in a receive */
struct ipor_verbs_head {
	union rdma_network_hdr	grh;
	struct ipor_encap	encap;
};

#define IPOR_VERBS_HEAD_LEN	offsetofend(struct ipor_verbs_head, encap)

/* The rings of a queue pair that sends */
struct ipor_verbs_rings {
	struct ipor_sq	*sq;
	struct ipor_rq	*rq;	/* for replies, or NULL */
};

/* Under the rings' lock while the link is live, and else the worker's */
struct ipor_verbs_sender {
	struct ipor_verbs_rings	rings;	/* replaced under the transmit lock */
	u32			qpn;
	struct ipor_verbs_rings	next;	/* about to replace them */
	struct ipor_verbs_rings	old;	/* their predecessors, still draining */
	unsigned long		replaced_at;
};

struct ipor_verbs {
	/* Constant */
	struct ipor_ud			*ud;
	struct ipor_ctx			*ctx;
	struct ib_qp			*qp;	/* in the link's address */
	bool				receive_only;	/* hfi1 sends by @qp */
	bool				tx_offload;	/* checksums and LSO */

	/* The worker's */
	struct ipor_rq			*rq;	/* of @qp, while UD is open */
	bool				draining;	/* old rings remain */

	/* Guards replacing and resizing the rings. Nests inside RTNL. */
	struct mutex			rings_lock;
	bool				new_qpns;	/* to announce */
	struct ipor_verbs_sender	senders[];	/* by queue */
};

static inline bool ipor_verbs_sends_on(const struct ipor_verbs *verbs,
				       const struct ipor_queue *queue)
{
	return queue->txq && !verbs->receive_only;
}

/* Under the queue's transmit lock */
static inline struct ipor_sq *ipor_verbs_sq(const struct ipor_verbs *verbs,
					    const struct ipor_queue *queue)
{
	return verbs->senders[queue->index].rings.sq;
}

/* verbs.c */
int ipor_verbs_create(struct ipor_ud *ud, bool receive_only);
void ipor_verbs_destroy(struct ipor_ud *ud);
int ipor_verbs_open(struct ipor_verbs *verbs);
void ipor_verbs_stop(struct ipor_verbs *verbs);
int ipor_verbs_attach(struct ipor_verbs *verbs, union ib_gid *gid, u16 lid);
void ipor_verbs_detach(struct ipor_verbs *verbs, union ib_gid *gid, u16 lid);
int ipor_verbs_create_rings(struct ipor_verbs *verbs, struct ipor_queue *queue,
			    u32 depth, struct ipor_verbs_rings *rings);
void ipor_verbs_wake_queue(struct ipor_verbs *verbs, struct ipor_queue *queue);
int ipor_verbs_fill_rings(const struct ipor_verbs_rings *rings);
void ipor_verbs_destroy_rings(struct ipor_verbs_rings *rings);

/* verbs_rings.c */
int ipor_verbs_resize(struct ipor_verbs *verbs,
		      const struct ipor_ring_sizes *sizes);
void ipor_verbs_service(struct ipor_verbs *verbs, bool event);

/* verbs_rx.c */
void ipor_verbs_recv_done(struct ib_cq *cq, struct ib_wc *wc);
void ipor_verbs_reply_done(struct ib_cq *cq, struct ib_wc *wc);

#endif /* _IPOR_UD_VERBS_H */
