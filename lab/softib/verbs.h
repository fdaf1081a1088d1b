/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Verbs objects. A send runs on the CPU that posts it, all the way into the
 * receiver's buffers, and finds the receiver under RCU. Locks nest in this
 * order, with interrupts off:
 *
 *	the sender's send queue, or AIP ring
 *	softib_fabric_lock (subnet management only)
 *	one QP's receive queue
 *	an SRQ, or a CQ
 */
#ifndef SOFTIB_VERBS_H
#define SOFTIB_VERBS_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/smp.h>

#include "compat.h"
#include "fabric.h"
#include "memory.h"

#define SOFTIB_MAX_MESSAGE	SZ_1G
#define SOFTIB_MAX_LSO_HEADER	128
#define SOFTIB_MAX_MODERATION	4095
#define SOFTIB_DATAGRAM_QP	XA_MARK_1

struct softib_device {
	struct ib_device ibdev;
	struct softib_hca *hca;
};

struct softib_pd {
	struct ib_pd ibpd;
};

struct softib_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
};

/* Polling an entry gives @slots back to the work queue that it came from. */
struct softib_cqe {
	struct ib_wc wc;
	atomic_t *released;
	u32 slots;
};

struct softib_cq {
	struct ib_cq ibcq;
	spinlock_t lock;		/* all up to @cpu */
	struct softib_cqe *entries;
	u32 first;
	u32 count;
	enum ib_cq_notify_flags armed;
	bool overrun;
	u16 moderation_count;
	u16 moderation_usecs;
	u32 held_back;
	unsigned int cpu;
	struct hrtimer moderation_timer;
	struct irq_work local_irq;
	call_single_data_t remote_irq;
	atomic_t remote_irqs;		/* sent and not yet over */
	struct irq_work overrun_irq;
};

/*
 * A work queue. The counters run freely: released <= done <= posted. A slot
 * is free only once the consumer has polled a completion that covers it.
 */
struct softib_queue {
	spinlock_t lock;		/* all but @released */
	void *slots;
	u32 stride;
	u32 mask;
	u32 depth;
	u32 max_sge;
	u32 posted;
	u32 done;
	atomic_t released;
};

struct softib_recv_wqe {
	u64 wr_id;
	struct softib_sgl sgl;
	struct ib_sge sge[];
};

struct softib_send_wqe {
	u64 wr_id;
	enum ib_wr_opcode opcode;
	unsigned int flags;
	union {
		__be32 imm_data;
		u32 invalidate_rkey;
	};
	struct softib_sgl sgl;
	union {
		struct {
			struct softib_ah *ah;
			u32 qpn;
			u32 qkey;
			u16 pkey_index;
			u16 header_len;
			u16 mss;
		} ud;
		struct ib_sge remote;
		struct {
			u32 key;
			int access;
		} reg;
	};
	/* Inline data replaces the SGEs; an LSO header follows them. */
	struct ib_sge sge[];
};

struct softib_srq {
	struct ib_srq ibsrq;
	struct softib_queue queue;
	u32 limit;
	struct irq_work limit_irq;
};

struct softib_qp {
	struct ib_qp ibqp;
	struct softib_hca *hca;
	struct softib_port *port;
	struct ib_qp_attr attr;		/* changes under both queues' locks */
	enum ib_qp_state state;		/* changes under rq.lock */
	bool faulted;			/* the device chose the error state */
	bool signal_all;
	u32 create_flags;
	u32 path_mtu;			/* in bytes */
	unsigned long events;
	struct irq_work event_irq;
	atomic_t holds;			/* by AIP netdevs */

	struct softib_queue sq ____cacheline_aligned;
	u32 reported;			/* sq.done at the last completion */
	u32 send_psn;
	bool waiting;			/* for retry_timer */
	u8 timeouts;
	u8 rnr_naks;
	u8 peer_rnr_timer;
	struct hrtimer retry_timer;

	/* With an SRQ this has one slot, for the receive in progress. */
	struct softib_queue rq ____cacheline_aligned;
	u32 expected_psn;
	bool established;
};

/* A UD packet. Its payload is @head, then @data, @length bytes in all. */
struct softib_datagram {
	const struct softib_qp *sender;
	const struct softib_send_wqe *wqe;
	const struct rdma_ah_attr *address;
	u16 slid;
	u16 pkey;
	u32 qkey;
	const void *head;
	u32 head_len;
	struct softib_cursor data;
	u32 length;
	bool checksum_ok;
	bool from_netdev;
	u8 entropy;			/* picks an AIP receive queue */
};

static inline struct softib_hca *to_hca(struct ib_device *ibdev)
{
	return container_of(ibdev, struct softib_device, ibdev)->hca;
}

static inline struct softib_ah *to_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct softib_ah, ibah);
}

static inline struct softib_cq *to_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct softib_cq, ibcq);
}

static inline struct softib_srq *to_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct softib_srq, ibsrq);
}

static inline struct softib_qp *to_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct softib_qp, ibqp);
}

static inline bool softib_qp_is_mad(const struct softib_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_SMI || qp->ibqp.qp_type == IB_QPT_GSI;
}

static inline bool softib_qp_receives(const struct softib_qp *qp)
{
	return qp->state >= IB_QPS_RTR && qp->state != IB_QPS_ERR;
}

static inline u16 softib_qp_pkey(const struct softib_qp *qp)
{
	return READ_ONCE(qp->port->pkeys[qp->attr.pkey_index]);
}

static inline void *softib_queue_slot(const struct softib_queue *queue, u32 n)
{
	return queue->slots + (size_t)(n & queue->mask) * queue->stride;
}

static inline bool softib_queue_full(const struct softib_queue *queue)
{
	return queue->posted - atomic_read(&queue->released) >= queue->depth;
}

static inline void *softib_lso_header(const struct softib_send_wqe *wqe)
{
	return (void *)&wqe->sge[wqe->sgl.count];
}

static inline struct softib_cursor
softib_send_cursor(const struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	if (wqe->flags & IB_SEND_INLINE)
		return softib_buffer_cursor(wqe->sge, wqe->sgl.length);
	return softib_sge_cursor(qp->hca, wqe->sge);
}

/* device.c */
__printf(2, 3) int softib_violation(struct softib_hca *hca, const char *fmt, ...);
__printf(2, 3) int softib_refuse(struct softib_hca *hca, const char *fmt, ...);
int softib_object_get(struct softib_hca *hca, enum softib_object kind);
void softib_object_put(struct softib_hca *hca, enum softib_object kind);

/* debugfs.c */
#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
bool softib_verb_fails(void);
#else
static inline bool softib_verb_fails(void)
{
	return false;
}
#endif

/* ah.c */
extern const struct ib_device_ops softib_ah_ops;
int softib_check_address(struct softib_hca *hca,
			 const struct rdma_ah_attr *attr);

/* cq.c */
extern const struct ib_device_ops softib_cq_ops;
extern const struct ib_device_ops softib_moderation_ops;
void softib_cq_add(struct ib_cq *ibcq, const struct ib_wc *wc,
		   atomic_t *released, u32 slots, bool solicited);
void softib_cq_purge(struct ib_cq *ibcq, const struct ib_qp *ibqp);

/* qp.c */
extern const struct ib_device_ops softib_qp_ops;
int softib_queue_init(struct softib_queue *queue, u32 depth, u32 max_sge,
		      size_t slot_size);
void softib_qp_event(struct softib_qp *qp, enum ib_event_type type);
void softib_qp_fail(struct softib_qp *qp);

/* send.c */
int softib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr);
void softib_sq_kick(struct softib_qp *qp);
enum hrtimer_restart softib_sq_retry(struct hrtimer *timer);
void softib_port_set_frozen(struct softib_port *port, bool frozen);

/* recv.c */
extern const struct ib_device_ops softib_srq_ops;
int softib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr);
struct softib_recv_wqe *softib_recv_take(struct softib_qp *qp);
enum ib_wc_status softib_recv_check(struct softib_qp *qp,
				    const struct softib_recv_wqe *wqe,
				    u32 length);
void softib_recv_complete(struct softib_qp *qp,
			  const struct softib_recv_wqe *wqe, struct ib_wc *wc,
			  bool solicited);
void softib_rq_flush(struct softib_qp *qp);
void softib_port_drain_mads(struct softib_port *port);

/* ud.c */
enum ib_wc_status softib_ud_execute(struct softib_qp *qp,
				    struct softib_send_wqe *wqe);
void softib_ud_transmit(const struct softib_datagram *packet);
void softib_ud_receive(struct softib_qp *qp,
		       const struct softib_datagram *packet);
void softib_smp_receive(struct softib_port *port, u16 slid, struct ib_smp *smp);

/* rc.c */
enum ib_wc_status softib_rc_execute(struct softib_qp *qp,
				    struct softib_send_wqe *wqe);

/* sriov.c */
extern const struct ib_device_ops softib_sriov_ops;
int softib_sriov_init(void);
void softib_sriov_exit(void);
int softib_function_add(struct softib_hca *hca);

/* mcast.c */
extern const struct ib_device_ops softib_mcast_ops;
void softib_mcast_receive(struct softib_port *port,
			  const struct softib_datagram *packet);

/* offload.c */
enum ib_wc_status softib_offload_transmit(struct softib_datagram *packet);

#endif
