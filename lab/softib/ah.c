// SPDX-License-Identifier: GPL-2.0
/* Address handles. */
#include "verbs.h"

int softib_check_address(struct softib_hca *hca, const struct rdma_ah_attr *attr)
{
	if (attr->type != RDMA_AH_ATTR_TYPE_IB)
		return softib_violation(hca, "an address of type %d", attr->type);
	if (rdma_ah_get_sl(attr) > 15)
		return softib_refuse(hca, "SL %u", rdma_ah_get_sl(attr));
	return 0;
}

static int softib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			    struct ib_udata *udata)
{
	struct softib_hca *hca = to_hca(ibah->device);
	struct softib_ah *ah = to_ah(ibah);

	ah->attr = *init->ah_attr;
	ah->attr.grh.sgid_attr = NULL;
	return softib_check_address(hca, &ah->attr) ?:
	       softib_object_get(hca, SOFTIB_AH);
}

static int softib_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_ah(ibah)->attr;
	return 0;
}

/* Takes @ah away from the sends that are not known to be over. */
static bool qp_forget_ah(struct softib_qp *qp, const struct softib_ah *ah)
{
	unsigned long flags;
	bool found = false;

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (u32 n = atomic_read(&qp->sq.released); n != qp->sq.posted; n++) {
		struct softib_send_wqe *wqe = softib_queue_slot(&qp->sq, n);

		if (wqe->ud.ah == ah) {
			wqe->ud.ah = NULL;
			found = true;
		}
	}
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	return found;
}

/* Searching here spares every send a count that all CPUs would share. */
static int softib_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct softib_hca *hca = to_hca(ibah->device);
	struct softib_qp *qp;
	unsigned long index;

	rcu_read_lock();
	xa_for_each_marked(&hca->qps, index, qp, SOFTIB_DATAGRAM_QP)
		if (qp->ibqp.pd == ibah->pd && qp_forget_ah(qp, to_ah(ibah)))
			softib_violation(hca, "an AH dies under a send on QP %#x",
					 qp->ibqp.qp_num);
	rcu_read_unlock();
	softib_object_put(hca, SOFTIB_AH);
	return 0;
}

const struct ib_device_ops softib_ah_ops = {
	.create_ah = softib_create_ah,
	.destroy_ah = softib_destroy_ah,
	.query_ah = softib_query_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, softib_ah, ibah),
};
