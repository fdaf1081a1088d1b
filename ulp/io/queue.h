/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue is a CQ, the NAPI instance that polls it, and the send and receive
 * rings that complete on it. Queues share no lock.
 */
#ifndef _IPOR_IO_QUEUE_H
#define _IPOR_IO_QUEUE_H

#include "io/backlog.h"
#include "io/moderation.h"
#include "io/rx.h"
#include "io/sq.h"
#include "io/tx.h"

#define IPOR_POLL_BATCH	32

struct ipor_queue {
	/* Constant */
	struct ipor_ctx		*ctx;
	struct ipor_io		*io;
	struct netdev_queue	*txq;	/* NULL if it only receives */
	unsigned int		index;

	struct ib_cq		*cq;	/* set under RTNL, when first needed */
	bool			cq_failed;	/* set in any context */

	struct ipor_tx		tx;
	struct ipor_batch	batch;	/* under the transmit lock */

	/* NAPI's */
	struct napi_struct	napi ____cacheline_aligned_in_smp;
	struct ipor_rx		rx;
	struct ipor_reposts	reposts;
	struct ipor_moderation	moderation;
	struct ib_wc		wcs[IPOR_POLL_BATCH];
};

/* A link's queues */
struct ipor_io {
	/* Constant */
	struct ipor_ctx			*ctx;
	struct ipor_queue		*queues;
	unsigned int			nr_queues;
	unsigned int			first_vector;

	/* Written under RTNL */
	bool				live;	/* NAPI and transmit run */
	bool				shared_txqs;
	struct ipor_xdp __rcu		*xdp;	/* xdp.c's */
	struct ipor_moderation_settings	moderation;

	/* Of all the backlogs together */
	atomic_t backlog_bytes ____cacheline_aligned_in_smp;
};

#define ipor_for_each_queue(queue, io)					\
	for ((queue) = (io)->queues;					\
	     (queue) < (io)->queues + (io)->nr_queues; (queue)++)

int ipor_io_init(struct ipor_io *io, struct ipor_ctx *ctx,
		 const struct ipor_config *config);
void ipor_io_exit(struct ipor_io *io);
void ipor_io_start(struct ipor_io *io);
void ipor_io_stop(struct ipor_io *io);
void ipor_io_fault(struct ipor_io *io);
int ipor_queue_create_cq(struct ipor_queue *queue);
void ipor_queue_destroy_cq(struct ipor_queue *queue);
void ipor_queue_pause(struct ipor_queue *queue);
void ipor_queue_resume(struct ipor_queue *queue);
void ipor_queue_purge(struct ipor_queue *queue);

/* While @shared, a vendor's rings stop and wake the transmit queues. */
static inline void ipor_io_share_txqs(struct ipor_io *io, bool shared)
{
	io->shared_txqs = shared;
}

static inline bool ipor_io_is_live(const struct ipor_io *io)
{
	/* Pairs with ipor_io_start(), so that the caller sees the rings. */
	return smp_load_acquire(&io->live);
}

/* Has the device reported an error on the queue's CQ? */
static inline bool ipor_queue_has_failed(const struct ipor_queue *queue)
{
	return READ_ONCE(queue->cq_failed);
}

static inline void ipor_queue_traffic(const struct ipor_queue *queue,
				      struct ipor_traffic *tx,
				      struct ipor_traffic *rx)
{
	ipor_traffic_read(&queue->tx.stats, tx);
	ipor_traffic_read(&queue->rx.stats, rx);
}

static inline void ipor_assert_tx_locked(const struct ipor_queue *queue)
{
	lockdep_assert_held(&queue->txq->_xmit_lock);
}

#endif /* _IPOR_IO_QUEUE_H */
