// SPDX-License-Identifier: GPL-2.0
/* selftests/softib_verbs.sh gives each case its fabric and counts violations. */
#include <linux/delay.h>

#include "rig.h"

#define GRH	sizeof(struct ib_grh)
#define OK	IB_WC_SUCCESS
#define FLUSHED	IB_WC_WR_FLUSH_ERR
#define SIGNAL	IB_SEND_SIGNALED

static bool ud_delivery(void)
{
	return CHECK(rig_start(IB_QPT_UD)) &&
	       CHECK(!post_recv(&b, BUFFER_SIZE) && !post_send(&a, 4096, SIGNAL)) &&
	       CHECK(completes(&a, OK) && completes(&b, OK)) &&
	       CHECK(b.wc.byte_len == GRH + 4096 && !b.wc.wc_flags) &&
	       CHECK(b.wc.slid == a.lid && b.wc.src_qp == a.qp->qp_num) &&
	       CHECK(!memcmp(b.buffer + GRH, a.buffer, 4096)) &&
	       /* Above the MTU it vanishes; above the buffer it fails. */
	       CHECK(!post_recv(&b, GRH + 99) && !post_send(&a, 4097, SIGNAL)) &&
	       CHECK(completes(&a, OK) && is_quiet(&b)) &&
	       CHECK(!post_send(&a, 100, 0) && completes(&b, IB_WC_LOC_LEN_ERR));
}

static bool ud_keys(void)
{
	struct ib_ud_wr wr;
	struct ib_sge sge;

	/* The table is 0xffff, 0x0001: two limited members cannot talk. */
	plan.attr.pkey_index = 1;
	if (!CHECK(rig_start(IB_QPT_UD)) ||
	    !CHECK(!post_recv(&b, 100) && !post_send(&a, 1, 0) && is_quiet(&b)))
		return false;

	plan.attr.pkey_index = 0;
	if (!CHECK(rig_start(IB_QPT_UD)))
		return false;
	sge = sge_at(&a, 0, 1);
	wr = send_request(&a, &sge, 0);
	wr.remote_qkey++;
	if (!CHECK(!post_recv(&b, 100) && !ib_post_send(a.qp, &wr.wr, NULL)) ||
	    !CHECK(is_quiet(&b)))
		return false;

	sge.lkey = 0;
	return CHECK(!ib_post_send(a.qp, &wr.wr, NULL)) &&
	       CHECK(completes(&a, IB_WC_LOC_PROT_ERR)) &&
	       CHECK(state_of(&a) == IB_QPS_SQE && set_state(&a, IB_QPS_RTS)) &&
	       CHECK(!post_send(&a, 1, 0) && completes(&b, OK));
}

static bool rc_scatter(void)
{
	struct ib_sge from[2], to[2];
	struct ib_recv_wr recv = { .sg_list = to, .num_sge = 2 };
	struct ib_ud_wr send;

	if (!CHECK(rig_start(IB_QPT_RC)))
		return false;
	from[0] = sge_at(&a, 0, 3001);
	from[1] = sge_at(&a, 3001, 5000);
	to[0] = sge_at(&b, 10000, 7);
	to[1] = sge_at(&b, 0, 9000);
	send = send_request(&a, from, 0);
	send.wr.num_sge = 2;
	return CHECK(!ib_post_recv(b.qp, &recv, NULL)) &&
	       CHECK(!ib_post_send(a.qp, &send.wr, NULL)) &&
	       CHECK(completes(&b, OK) && b.wc.byte_len == 8001) &&
	       CHECK(!memcmp(b.buffer + 10000, a.buffer, 7)) &&
	       CHECK(!memcmp(b.buffer, a.buffer + 7, 7994)) &&
	       CHECK(!memchr_inv(b.buffer + 7994, 0, 2000));
}

static bool rc_too_long(void)
{
	return CHECK(rig_start(IB_QPT_RC)) &&
	       CHECK(!post_recv(&b, 10) && !post_recv(&b, 100)) &&
	       CHECK(!post_send(&a, 11, 0)) &&
	       CHECK(completes(&a, IB_WC_REM_INV_REQ_ERR)) &&
	       CHECK(completes(&b, IB_WC_LOC_LEN_ERR) && completes(&b, FLUSHED)) &&
	       CHECK(state_of(&a) == IB_QPS_ERR && state_of(&b) == IB_QPS_ERR);
}

/* An unsignalled send fails with @status, and no sooner than @usecs. */
static bool fails_after(enum ib_wc_status status, s64 usecs)
{
	ktime_t start = ktime_get();

	return CHECK(!post_send(&a, 1, 0) && !post_send(&a, 1, 0)) &&
	       CHECK(completes(&a, status) && completes(&a, FLUSHED)) &&
	       CHECK(ktime_us_delta(ktime_get(), start) >= usecs);
}

static bool rnr_with_or_without_srq(void)
{
	plan.attr.min_rnr_timer = 25;
	plan.attr.rnr_retry = 2;
	if (!CHECK(rig_start(IB_QPT_RC)) ||
	    !fails_after(IB_WC_RNR_RETRY_EXC_ERR, 2 * 61440))
		return false;

	plan.attr.min_rnr_timer = 12;
	plan.attr.rnr_retry = 7;
	return CHECK(rig_start(IB_QPT_RC)) &&
	       CHECK(!post_send(&a, 1, SIGNAL) && is_quiet(&a)) &&
	       CHECK(!post_recv(&b, 1) && completes(&a, OK) && completes(&b, OK));
}

static bool rnr(void)
{
	if (!rnr_with_or_without_srq())
		return false;
	plan.srq = true;
	return rnr_with_or_without_srq();
}

static bool ack_timeout(void)
{
	plan.attr.timeout = 13;
	plan.attr.retry_cnt = 2;
	if (!CHECK(rig_start(IB_QPT_RC) && set_state(&b, IB_QPS_RESET)) ||
	    !fails_after(IB_WC_RETRY_EXC_ERR, 3 * 33554))
		return false;

	/* A live peer is no help with a wrong PSN, or with too short a wait. */
	plan.attr.sq_psn = 1;
	if (!CHECK(rig_start(IB_QPT_RC) && !post_recv(&b, 1)) ||
	    !fails_after(IB_WC_RETRY_EXC_ERR, 0))
		return false;
	plan.attr.sq_psn = 0;
	plan.attr.timeout = a.device->attrs.local_ca_ack_delay - 2;
	return CHECK(rig_start(IB_QPT_RC) && !post_recv(&b, 1)) &&
	       fails_after(IB_WC_RETRY_EXC_ERR, 0);
}

static bool flush(void)
{
	plan.attr.rnr_retry = 7;
	plan.attr.min_rnr_timer = 0;
	return CHECK(rig_start(IB_QPT_RC)) &&
	       CHECK(!post_recv(&a, 1) && !post_send(&a, 1, 0)) &&
	       CHECK(set_state(&a, IB_QPS_ERR)) &&
	       CHECK(completes(&a, FLUSHED) && completes(&a, FLUSHED)) &&
	       CHECK(!post_send(&a, 1, 0) && completes(&a, FLUSHED)) &&
	       CHECK(!post_recv(&a, 1) && completes(&a, FLUSHED)) &&
	       CHECK(!post_recv(&a, 1) && set_state(&a, IB_QPS_RESET)) &&
	       CHECK(is_quiet(&a));
}

static bool srq_events(void)
{
	struct ib_srq_attr limit = { .srq_limit = 2 };

	plan.srq = true;
	return CHECK(rig_start(IB_QPT_RC)) &&
	       CHECK(!post_recv(&b, 1) && !post_recv(&b, 1)) &&
	       CHECK(!ib_modify_srq(b.srq, &limit, IB_SRQ_LIMIT)) &&
	       CHECK(!post_send(&a, 1, 0) && completes(&b, OK)) &&
	       CHECK(gets_event(&b, IB_EVENT_SRQ_LIMIT_REACHED)) &&
	       CHECK(set_state(&b, IB_QPS_ERR)) &&
	       CHECK(gets_event(&b, IB_EVENT_QP_LAST_WQE_REACHED) && is_quiet(&b));
}

static bool send_slots(void)
{
	bool ok = CHECK(rig_start(IB_QPT_UD));

	for (int i = 1; ok && i <= DEPTH; i++)
		ok = CHECK(!post_send(&a, 1, i == 2 ? SIGNAL : 0));
	return ok && CHECK(post_send(&a, 1, 0) == -ENOMEM) &&
	       CHECK(completes(&a, OK)) &&
	       CHECK(!post_send(&a, 1, 0) && !post_send(&a, 1, 0)) &&
	       CHECK(post_send(&a, 1, 0) == -ENOMEM);
}

static bool recv_slots(void)
{
	bool ok = CHECK(rig_start(IB_QPT_RC));

	for (int i = 0; ok && i < DEPTH; i++)
		ok = CHECK(!post_recv(&b, 1));
	return ok && CHECK(!post_send(&a, 1, 0) && post_recv(&b, 1) == -ENOMEM) &&
	       CHECK(completes(&b, OK) && !post_recv(&b, 1));
}

static bool cq_overrun(void)
{
	plan.cq.cqe = 1;
	return CHECK(rig_start(IB_QPT_UD)) &&
	       CHECK(!post_send(&a, 1, SIGNAL) && !post_send(&a, 1, SIGNAL)) &&
	       CHECK(gets_event(&a, IB_EVENT_CQ_ERR));
}

static bool transitions(void)
{
	return CHECK(rig_start(IB_QPT_RC)) &&
	       CHECK(!set_state(&a, IB_QPS_RTR) && set_state(&a, IB_QPS_RESET)) &&
	       CHECK(!set_state(&a, IB_QPS_INIT)) &&
	       CHECK(post_send(&a, 1, 0) && post_recv(&a, 1));
}

static bool early_ah_destroy(void)
{
	if (!CHECK(rig_start(IB_QPT_UD)) ||
	    !CHECK(!post_send(&a, 1, 0) && !post_send(&b, 1, SIGNAL)) ||
	    !CHECK(completes(&b, OK)))
		return false;
	/* Only b has seen its send complete. */
	rdma_destroy_ah(xchg(&a.ah, NULL), 0);
	rdma_destroy_ah(xchg(&b.ah, NULL), 0);
	return true;
}

static bool inline_data(void)
{
	u8 sent[64];

	plan.init.cap.max_inline_data = sizeof(sent);
	plan.attr.min_rnr_timer = 20;
	plan.attr.rnr_retry = 7;
	if (!CHECK(rig_start(IB_QPT_RC)) ||
	    !CHECK(post_send(&a, sizeof(sent) + 1, IB_SEND_INLINE)) ||
	    !CHECK(!post_send(&a, sizeof(sent), IB_SEND_INLINE)))
		return false;
	memcpy(sent, a.buffer, sizeof(sent));
	memset(a.buffer, 0, sizeof(sent));
	return CHECK(!post_recv(&b, 100) && completes(&b, OK)) &&
	       CHECK(!memcmp(b.buffer, sent, sizeof(sent)));
}

static bool interrupts_on(int vector)
{
	int how = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;

	plan.cq.comp_vector = vector;
	return CHECK(rig_start(IB_QPT_UD)) &&
	       CHECK(!post_send(&a, 1, SIGNAL) && ib_req_notify_cq(a.cq, how) == 1) &&
	       CHECK(completes(&a, OK) && is_quiet(&a) && gets_interrupts(&a, 0)) &&
	       CHECK(!post_send(&a, 1, SIGNAL) && !post_send(&a, 1, SIGNAL)) &&
	       CHECK(gets_interrupts(&a, 1) && a.in_hardirq) &&
	       CHECK(a.interrupt_cpu == cpumask_local_spread(vector, NUMA_NO_NODE));
}

static bool interrupts(void)
{
	for (int vector = 0; vector < a.device->num_comp_vectors; vector++)
		if (!interrupts_on(vector))
			return false;
	return CHECK(!ib_req_notify_cq(b.cq, IB_CQ_SOLICITED)) &&
	       CHECK(completes(&a, OK) && !post_recv(&b, 99) && !post_recv(&b, 99)) &&
	       CHECK(!post_send(&a, 1, 0) && completes(&b, OK) && is_quiet(&b)) &&
	       CHECK(gets_interrupts(&b, 0)) &&
	       CHECK(!post_send(&a, 1, IB_SEND_SOLICITED) && gets_interrupts(&b, 1));
}

static bool moderation(void)
{
	ktime_t start;

	if (!CHECK(rig_start(IB_QPT_UD)) ||
	    !CHECK(rdma_set_cq_moderation(a.cq, 1, 4096)) ||
	    !CHECK(!rdma_set_cq_moderation(a.cq, 2, 4000)) ||
	    !CHECK(!ib_req_notify_cq(a.cq, IB_CQ_NEXT_COMP)))
		return false;
	start = ktime_get();
	return CHECK(!post_send(&a, 1, SIGNAL) && gets_interrupts(&a, 1)) &&
	       CHECK(ktime_us_delta(ktime_get(), start) >= 4000) &&
	       CHECK(!ib_req_notify_cq(a.cq, IB_CQ_NEXT_COMP)) &&
	       CHECK(!post_send(&a, 1, SIGNAL) && !post_send(&a, 1, SIGNAL)) &&
	       CHECK(gets_interrupts(&a, 2));
}

/* Lets a reach 9000 bytes of b's buffer, from offset 100. */
static bool register_region(void)
{
	struct ib_reg_wr wr = {
		.wr = { .opcode = IB_WR_REG_MR, .send_flags = SIGNAL },
		.access = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE,
	};
	struct scatterlist sg;

	b.mr = ib_alloc_mr(b.pd, IB_MR_TYPE_MEM_REG, 4);
	if (IS_ERR(b.mr))
		return false;
	sg_init_one(&sg, b.buffer + 100, 9000);
	wr.mr = b.mr;
	wr.key = b.mr->rkey;
	return ib_dma_map_sg(b.device, &sg, 1, DMA_BIDIRECTIONAL) &&
	       ib_map_mr_sg(b.mr, &sg, 1, NULL, SZ_4K) == 1 &&
	       !ib_post_send(b.qp, &wr.wr, NULL) && completes(&b, OK);
}

static bool rdma_ends(enum ib_wr_opcode opcode, u32 offset, u32 length,
		      enum ib_wc_status status)
{
	struct ib_sge sge = sge_at(&a, 0, length);
	struct ib_rdma_wr wr = {
		.wr = send_request(&a, &sge, SIGNAL).wr,
		.remote_addr = b.mr->iova + offset,
		.rkey = b.mr->rkey,
	};

	wr.wr.opcode = opcode;
	return !ib_post_send(a.qp, &wr.wr, NULL) && completes(&a, status);
}

static bool rdma(void)
{
	if (!CHECK(rig_start(IB_QPT_RC) && register_region()) ||
	    !CHECK(rdma_ends(IB_WR_RDMA_READ, 0, 1, IB_WC_LOC_QP_OP_ERR)))
		return false;
	plan.attr.max_rd_atomic = 1;
	plan.attr.max_dest_rd_atomic = 1;
	return CHECK(rig_start(IB_QPT_RC) && register_region()) &&
	       CHECK(rdma_ends(IB_WR_RDMA_WRITE, 1, 8999, OK)) &&
	       CHECK(!memcmp(b.buffer + 101, a.buffer, 8999)) &&
	       CHECK(rdma_ends(IB_WR_RDMA_READ, 0, 9000, OK)) &&
	       CHECK(!memcmp(b.buffer + 100, a.buffer, 9000)) &&
	       CHECK(rdma_ends(IB_WR_RDMA_WRITE, 1, 9000, IB_WC_REM_ACCESS_ERR)) &&
	       CHECK(gets_event(&b, IB_EVENT_QP_ACCESS_ERR));
}

/* With @field at @limit the rig starts, and with one more it does not. */
#define BOUNDED(field, limit) ({					\
	typeof(field) *__field = &(field), __old = *__field;		\
	bool __holds;							\
									\
	*__field = (limit);						\
	__holds = rig_start(IB_QPT_RC);					\
	++*__field;							\
	__holds &= !rig_start(IB_QPT_RC);				\
	*__field = __old;						\
	rig_check(__holds, #field, __LINE__);				\
})

static bool limits(void)
{
	const struct ib_device_attr *max = &a.device->attrs;

	return BOUNDED(plan.init.cap.max_send_wr, max->max_qp_wr) &&
	       BOUNDED(plan.init.cap.max_recv_wr, max->max_qp_wr) &&
	       BOUNDED(plan.init.cap.max_send_sge, max->max_send_sge) &&
	       BOUNDED(plan.init.cap.max_recv_sge, max->max_recv_sge) &&
	       BOUNDED(plan.cq.comp_vector, a.device->num_comp_vectors - 1) &&
	       BOUNDED(plan.attr.pkey_index, max->max_pkeys - 1) &&
	       BOUNDED(plan.attr.max_rd_atomic, max->max_qp_init_rd_atom) &&
	       BOUNDED(plan.attr.max_dest_rd_atomic, max->max_qp_rd_atom);
}

static bool groups_are_bounded(void)
{
	union ib_gid mgid = { .raw = { 0xff } };
	int attached = 0;

	while (!ib_attach_mcast(a.qp, &mgid, 0xc000 + attached))
		attached++;
	for (int i = 0; i < attached; i++)
		ib_detach_mcast(a.qp, &mgid, 0xc000 + i);
	return attached == a.device->attrs.max_mcast_grp;
}

static bool lean_limits(void)
{
	const struct ib_device_attr *max = &a.device->attrs;

	if (!limits() || !BOUNDED(plan.cq.cqe, max->max_cqe) ||
	    !BOUNDED(plan.init.cap.max_inline_data, 0) ||
	    !CHECK(max->max_qp_wr == 256 && max->max_send_sge == 4) ||
	    !CHECK(!max->max_srq && max->local_ca_ack_delay == 16) ||
	    !CHECK(rig_start(IB_QPT_UD) && groups_are_bounded()))
		return false;
	plan.srq = true;
	return CHECK(!rig_start(IB_QPT_RC));
}

#define CASE(function) { #function, function }

const struct test_case test_cases[] = {
	CASE(ud_delivery),
	CASE(ud_keys),
	CASE(rc_scatter),
	CASE(rc_too_long),
	CASE(rnr),
	CASE(ack_timeout),
	CASE(flush),
	CASE(srq_events),
	CASE(send_slots),
	CASE(recv_slots),
	CASE(cq_overrun),
	CASE(transitions),
	CASE(early_ah_destroy),
	CASE(inline_data),
	CASE(interrupts),
	CASE(moderation),
	CASE(rdma),
	CASE(limits),
	CASE(lean_limits),
	{}
};
