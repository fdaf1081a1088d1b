// SPDX-License-Identifier: GPL-2.0
/* Sets the UD queue pairs up, and takes them down. */

#include "ud/verbs.h"

static void ipor_verbs_qp_event(struct ib_event *event, void *context)
{
	struct ipor_verbs *verbs = context;

	/* A sending QP's failure shows in its completions instead. */
	if (event->event == IB_EVENT_QP_FATAL && event->element.qp == verbs->qp)
		ipor_io_fault(verbs->ud->io);
}

static void ipor_verbs_sq_error(struct ipor_sq *sq, bool posted)
{
	/* Only a ring that can drain can be replaced by itself. */
	if (posted)
		ipor_wake(sq->queue->ctx, IPOR_EVENT_UD);
	else
		ipor_io_fault(sq->queue->io);
}

/* Under the transmit lock: the queue's ring may have room again. */
void ipor_verbs_wake_queue(struct ipor_verbs *verbs, struct ipor_queue *queue)
{
	ipor_ud_resume(verbs->ud, queue);
	if (!ipor_verbs_sq(verbs, queue)->full)
		netif_tx_wake_queue(queue->txq);
}

static void ipor_verbs_sq_wake(struct ipor_sq *sq)
{
	ipor_verbs_wake_queue(sq->qp->qp_context, sq->queue);
}

static void ipor_verbs_init_attr(struct ipor_verbs *verbs,
				 struct ib_qp_init_attr *init)
{
	*init = (struct ib_qp_init_attr) {
		.qp_type	= IB_QPT_UD,
		.event_handler	= ipor_verbs_qp_event,
		.qp_context	= verbs,
	};
	if (verbs->tx_offload)
		init->create_flags = IB_QP_CREATE_IPOIB_UD_LSO;
}

static int ipor_verbs_activate(struct ipor_verbs *verbs, struct ib_qp *qp)
{
	const struct ipor_binding *binding = verbs->ud->binding;
	struct ipor_ctx *ctx = verbs->ctx;
	struct ib_qp_attr attr = {
		.qp_state	= IB_QPS_INIT,
		.port_num	= ctx->port->num,
		.pkey_index	= binding->port_info.pkey_index,
		.qkey		= be32_to_cpu(binding->record.qkey),
	};
	int err;

	err = ipor_verb(ctx, ib_modify_qp, qp, &attr,
			IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX |
				IB_QP_QKEY);
	if (err)
		return err;

	err = ipor_qp_set_state(ctx, qp, IB_QPS_RTR);
	if (err)
		return err;

	attr.qp_state = IB_QPS_RTS;
	return ipor_verb(ctx, ib_modify_qp, qp, &attr,
			 IB_QP_STATE | IB_QP_SQ_PSN);
}

static struct ipor_rq *ipor_verbs_create_rq(struct ipor_verbs *verbs,
					    struct ipor_queue *queue, u32 depth,
					    ipor_recv_fn *done)
{
	const struct ipor_limits *limits = &verbs->ctx->limits;
	u32 size = ipor_limits_ud_buffer(limits, verbs->ud->binding->group_mtu);
	struct ipor_rq_attr attr = {
		.depth		= depth,
		.usual_depth	= limits->ud_recv_depth,
		.head_len	= IPOR_VERBS_HEAD_LEN,
		.size		= size,
		.spill_len	= limits->ud_max_buffer - size,
		.done		= done,
	};

	return ipor_rq_create(queue, &attr);
}

/*
 * mlx5 reserves no room in a request for LSO's headers. They fit only because
 * it rounds the ring's bytes up, which gains enough at a power of two.
 */
static u32 ipor_verbs_send_wrs(const struct ipor_verbs *verbs, u32 depth)
{
	if (!verbs->tx_offload)
		return depth;
	return min_t(u32, roundup_pow_of_two(depth),
		     verbs->ctx->ibdev->attrs.max_qp_wr);
}

/* Nothing completes on the new rings before ipor_verbs_fill_rings(). */
int ipor_verbs_create_rings(struct ipor_verbs *verbs, struct ipor_queue *queue,
			    u32 depth, struct ipor_verbs_rings *rings)
{
	const struct ipor_limits *limits = &verbs->ctx->limits;
	struct ipor_sq_attr attr = {
		.transport	= IPOR_UD,
		.depth		= depth,
		.qkey		= be32_to_cpu(verbs->ud->binding->record.qkey),
		.wake		= ipor_verbs_sq_wake,
		.error		= ipor_verbs_sq_error,
	};
	struct ib_qp_init_attr init;
	struct ipor_sq *sq;
	int err;

	ipor_verbs_init_attr(verbs, &init);
	init.cap.max_send_wr = ipor_verbs_send_wrs(verbs, depth);
	/* On RoCE every peer is IPoR, which sends to the link's address. */
	if (ipor_binding_has_lids(verbs->ud->binding)) {
		init.cap.max_recv_wr = limits->ud_reply_depth;
		init.cap.max_recv_sge = limits->ud_recv_sges;
		rings->rq = ipor_verbs_create_rq(verbs, queue,
						 limits->ud_reply_depth,
						 ipor_verbs_reply_done);
		if (!rings->rq)
			return -ENOMEM;
	}

	sq = ipor_sq_create(queue, &attr, &init);
	if (IS_ERR(sq)) {
		err = PTR_ERR(sq);
		goto destroy_rings;
	}

	rings->sq = sq;
	err = ipor_verbs_activate(verbs, sq->qp);
	if (err)
		goto destroy_rings;
	return 0;

destroy_rings:
	ipor_verbs_destroy_rings(rings);
	return err;
}

int ipor_verbs_fill_rings(const struct ipor_verbs_rings *rings)
{
	return rings->rq ? ipor_rq_fill(rings->rq, rings->sq->qp, NULL) : 0;
}

/* NAPI will see no more of their completions. */
void ipor_verbs_destroy_rings(struct ipor_verbs_rings *rings)
{
	ipor_sq_destroy(rings->sq);
	ipor_rq_destroy(rings->rq);
	*rings = (struct ipor_verbs_rings) {};
}

static int ipor_verbs_open_sender(struct ipor_verbs *verbs,
				  struct ipor_queue *queue)
{
	struct ipor_verbs_sender *sender = &verbs->senders[queue->index];
	int err;

	err = ipor_verbs_create_rings(verbs, queue, verbs->ud->built_rings.tx,
				      &sender->rings);
	if (err)
		return err;

	WRITE_ONCE(sender->qpn, sender->rings.sq->qp->qp_num);
	return ipor_verbs_fill_rings(&sender->rings);
}

/* If the reset fails, the device may still fill the ring, so the ring stays. */
static int ipor_verbs_stop_receiver(struct ipor_verbs *verbs)
{
	int err;

	if (verbs->rq && verbs->ctx->port->quirks->racy_qp_reset) {
		ipor_qp_set_state(verbs->ctx, verbs->qp, IB_QPS_ERR);
		synchronize_net();
	}
	err = ipor_qp_set_state(verbs->ctx, verbs->qp, IB_QPS_RESET);
	if (err)
		return err;

	ipor_queue_purge(&verbs->ud->io->queues[0]);
	ipor_rq_destroy(verbs->rq);
	verbs->rq = NULL;
	return 0;
}

static int ipor_verbs_open_receiver(struct ipor_verbs *verbs)
{
	struct ipor_ud *ud = verbs->ud;
	int err;

	/* The device may have moved even an idle QP to the error state. */
	err = ipor_verbs_stop_receiver(verbs);
	if (err)
		return err;

	verbs->rq = ipor_verbs_create_rq(verbs, &ud->io->queues[0],
					 ud->built_rings.rx,
					 ipor_verbs_recv_done);
	if (!verbs->rq)
		return -ENOMEM;

	err = ipor_verbs_activate(verbs, verbs->qp);
	if (err)
		return err;

	return ipor_rq_fill(verbs->rq, verbs->qp, NULL);
}

/* This also purges every queue's CQ. */
void ipor_verbs_stop(struct ipor_verbs *verbs)
{
	struct ipor_verbs_sender *sender;
	struct ipor_queue *queue;

	ipor_verbs_stop_receiver(verbs);
	ipor_for_each_queue(queue, verbs->ud->io) {
		sender = &verbs->senders[queue->index];
		ipor_verbs_destroy_rings(&sender->rings);
		ipor_verbs_destroy_rings(&sender->old);
		ipor_queue_purge(queue);
	}
}

int ipor_verbs_open(struct ipor_verbs *verbs)
{
	struct ipor_queue *queue;
	int err;

	err = ipor_verbs_open_receiver(verbs);
	if (err)
		goto stop;

	ipor_for_each_queue(queue, verbs->ud->io) {
		if (!ipor_verbs_sends_on(verbs, queue))
			break;

		err = ipor_verbs_open_sender(verbs, queue);
		if (err)
			goto stop;
	}
	return 0;

stop:
	ipor_verbs_stop(verbs);
	return err;
}

int ipor_verbs_attach(struct ipor_verbs *verbs, union ib_gid *gid, u16 lid)
{
	struct ipor_ctx *ctx = verbs->ctx;
	int err;

	mutex_lock(&ctx->port->mcast_lock);
	err = ipor_verb(ctx, ib_attach_mcast, verbs->qp, gid, lid);
	mutex_unlock(&ctx->port->mcast_lock);
	return err;
}

void ipor_verbs_detach(struct ipor_verbs *verbs, union ib_gid *gid, u16 lid)
{
	struct ipor_ctx *ctx = verbs->ctx;

	mutex_lock(&ctx->port->mcast_lock);
	ipor_verb(ctx, ib_detach_mcast, verbs->qp, gid, lid);
	mutex_unlock(&ctx->port->mcast_lock);
}

static int ipor_verbs_create_receiver(struct ipor_verbs *verbs)
{
	struct ipor_ctx *ctx = verbs->ctx;
	struct ib_qp_init_attr init;

	ipor_verbs_init_attr(verbs, &init);
	if (verbs->receive_only)
		init.create_flags |= IB_QP_CREATE_NETDEV_USE;
	init.send_cq = verbs->ud->io->queues[0].cq;
	init.recv_cq = init.send_cq;
	init.cap.max_send_wr = 1;
	init.cap.max_send_sge = 1;
	init.cap.max_recv_wr = ctx->limits.ud_max_recv_depth;
	init.cap.max_recv_sge = ctx->limits.ud_recv_sges;
	verbs->qp = ipor_verb_ptr(ctx, ib_create_qp, ctx->pd, &init);
	return PTR_ERR_OR_ZERO(verbs->qp);
}

/* With @receive_only, the queue pair is for a vendor's netdev to send by. */
int ipor_verbs_create(struct ipor_ud *ud, bool receive_only)
{
	struct ipor_ctx *ctx = ud->io->ctx;
	const struct ib_device_attr *attr = &ctx->ibdev->attrs;
	struct ipor_verbs *verbs;
	bool checksums;
	int err;

	verbs = kzalloc(struct_size(verbs, senders, ud->io->nr_queues),
			GFP_KERNEL);
	if (!verbs)
		return -ENOMEM;

	checksums = ipor_binding_has_offloads(ud->binding) &&
		    attr->device_cap_flags & IB_DEVICE_UD_IP_CSUM;
	/* mlx5 fills checksums in only on a QP that was made for LSO. */
	verbs->tx_offload = checksums && attr->kernel_cap_flags & IBK_UD_TSO;
	verbs->receive_only = receive_only;
	verbs->ud = ud;
	verbs->ctx = ctx;
	mutex_init(&verbs->rings_lock);
	err = ipor_verbs_create_receiver(verbs);
	if (err) {
		kfree(verbs);
		return err;
	}

	ud->offloads = checksums ? NETIF_F_RXCSUM : 0;
	if (verbs->tx_offload)
		ud->offloads |= NETIF_F_IP_CSUM | NETIF_F_TSO;
	if (verbs->tx_offload && ctx->port->quirks->ipv6_offloads)
		ud->offloads |= NETIF_F_IPV6_CSUM | NETIF_F_TSO6;
	ud->verbs = verbs;
	ud->qpn = verbs->qp->qp_num;
	return 0;
}

/* Undo ipor_verbs_create(), if it has run. */
void ipor_verbs_destroy(struct ipor_ud *ud)
{
	struct ipor_verbs *verbs = ud->verbs;

	if (!verbs)
		return;

	ib_destroy_qp(verbs->qp);
	ipor_rq_destroy(verbs->rq);
	kfree(verbs);
	ud->verbs = NULL;
}
