// SPDX-License-Identifier: GPL-2.0
/*
 * Loading this module runs one case against "softib static=1", and succeeds
 * if the case does. softib has no userspace verbs to test it through, and
 * distribution kernels have no KUnit.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/iopoll.h>
#include <linux/module.h>

#include "rig.h"

#define POLL_US		100
#define DEADLINE_US	(30 * USEC_PER_SEC)

static char *name = "";
module_param(name, charp, 0);
MODULE_PARM_DESC(name, "The case to run");

struct end a, b;

struct plan plan = {
	.cq.cqe = 4 * DEPTH,
	.init = {
		.cap = {
			.max_send_wr = DEPTH,
			.max_recv_wr = DEPTH,
			.max_send_sge = 2,
			.max_recv_sge = 2,
		},
		.sq_sig_type = IB_SIGNAL_REQ_WR,
	},
	.attr = {
		.port_num = 1,
		.qkey = QKEY,
		.path_mtu = IB_MTU_1024,
		.qp_access_flags = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE,
		.timeout = 16,
		.min_rnr_timer = 1,
	},
};

bool rig_check(bool holds, const char *text, int line)
{
	if (!holds)
		pr_info("line %d: not true: %s\n", line, text);
	return holds;
}

static void on_completion(struct ib_cq *cq, void *context)
{
	struct end *end = context;

	end->interrupt_cpu = smp_processor_id();
	end->in_hardirq = in_hardirq();
	/* Publishes the two above to gets_interrupts(). */
	smp_store_release(&end->interrupts, end->interrupts + 1);
}

static void on_event(struct ib_event *event, void *context)
{
	struct end *end = context;

	set_bit(event->event, &end->events);
}

static bool end_create(struct end *end, enum ib_qp_type type)
{
	struct ib_qp_init_attr init = plan.init;
	struct ib_srq_init_attr srq_init = {
		.event_handler = on_event,
		.srq_context = end,
		.attr = { .max_wr = DEPTH, .max_sge = 2 },
	};

	end->buffer = kzalloc(BUFFER_SIZE, GFP_KERNEL);
	end->pd = ib_alloc_pd(end->device, 0);
	end->cq = ib_create_cq(end->device, on_completion, on_event, end, &plan.cq);
	if (!end->buffer || IS_ERR(end->pd) || IS_ERR(end->cq))
		return false;
	end->srq = plan.srq ? ib_create_srq(end->pd, &srq_init) : NULL;
	if (IS_ERR(end->srq))
		return false;

	init.qp_type = type;
	init.event_handler = on_event;
	init.qp_context = end;
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	init.srq = end->srq;
	end->qp = ib_create_qp(end->pd, &init);
	return !IS_ERR(end->qp);
}

static bool end_connect(struct end *end, struct end *peer)
{
	static const int ud_masks[] = {
		[IB_QPS_INIT] = IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_QKEY,
		[IB_QPS_RTS] = IB_QP_SQ_PSN,
	};
	static const int rc_masks[] = {
		[IB_QPS_INIT] = IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
			       IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC |
			       IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
			       IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC,
	};
	const int *masks = end->qp->qp_type == IB_QPT_UD ? ud_masks : rc_masks;
	struct ib_qp_attr attr = plan.attr;

	attr.dest_qp_num = peer->qp->qp_num;
	attr.ah_attr.type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_port_num(&attr.ah_attr, 1);
	rdma_ah_set_dlid(&attr.ah_attr, peer->lid);
	for (int state = IB_QPS_INIT; state <= IB_QPS_RTS; state++) {
		attr.qp_state = state;
		if (ib_modify_qp(end->qp, &attr, IB_QP_STATE | masks[state]))
			return false;
	}
	end->ah = rdma_create_ah(end->pd, &attr.ah_attr, 0);
	return !IS_ERR(end->ah);
}

static void end_destroy(struct end *end)
{
	if (!IS_ERR_OR_NULL(end->qp))
		ib_destroy_qp(end->qp);
	if (!IS_ERR_OR_NULL(end->ah))
		rdma_destroy_ah(end->ah, 0);
	if (!IS_ERR_OR_NULL(end->mr))
		ib_dereg_mr(end->mr);
	if (!IS_ERR_OR_NULL(end->srq))
		ib_destroy_srq(end->srq);
	if (!IS_ERR_OR_NULL(end->cq))
		ib_destroy_cq(end->cq);
	if (!IS_ERR_OR_NULL(end->pd))
		ib_dealloc_pd(end->pd);
	kfree(end->buffer);
	*end = (struct end){ .device = end->device, .lid = end->lid };
}

/* Both ends get a new QP in RTS; a's buffer is random and b's is zero. */
bool rig_start(enum ib_qp_type type)
{
	end_destroy(&a);
	end_destroy(&b);
	if (!end_create(&a, type) || !end_create(&b, type))
		return false;
	get_random_bytes(a.buffer, BUFFER_SIZE);
	return end_connect(&a, &b) && end_connect(&b, &a);
}

bool set_state(struct end *end, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return !ib_modify_qp(end->qp, &attr, IB_QP_STATE);
}

enum ib_qp_state state_of(struct end *end)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	ib_query_qp(end->qp, &attr, IB_QP_STATE, &init);
	return attr.qp_state;
}

struct ib_sge sge_at(struct end *end, u32 offset, u32 length)
{
	return (struct ib_sge){
		.addr = (uintptr_t)end->buffer + offset,
		.length = length,
		.lkey = end->pd->local_dma_lkey,
	};
}

/* Serves RC too, which ignores the address. */
struct ib_ud_wr send_request(struct end *end, struct ib_sge *sge, int flags)
{
	return (struct ib_ud_wr){
		.wr = {
			.opcode = IB_WR_SEND,
			.send_flags = flags,
			.sg_list = sge,
			.num_sge = 1,
		},
		.ah = end->ah,
		.remote_qpn = (end == &a ? b.qp : a.qp)->qp_num,
		.remote_qkey = QKEY,
	};
}

int post_send(struct end *end, u32 length, int flags)
{
	struct ib_sge sge = sge_at(end, 0, length);
	struct ib_ud_wr wr = send_request(end, &sge, flags);

	return ib_post_send(end->qp, &wr.wr, NULL);
}

int post_recv(struct end *end, u32 length)
{
	struct ib_sge sge = sge_at(end, 0, length);
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };

	return end->srq ? ib_post_srq_recv(end->srq, &wr, NULL) :
			  ib_post_recv(end->qp, &wr, NULL);
}

bool completes(struct end *end, enum ib_wc_status status)
{
	int polled;

	if (read_poll_timeout(ib_poll_cq, polled, polled, POLL_US, DEADLINE_US,
			      false, end->cq, 1, &end->wc))
		return false;
	if (end->wc.status != status)
		pr_info("completion: %s\n", ib_wc_status_msg(end->wc.status));
	return end->wc.status == status;
}

bool is_quiet(struct end *end)
{
	msleep(20);
	return !ib_poll_cq(end->cq, 1, &end->wc);
}

bool gets_event(struct end *end, enum ib_event_type type)
{
	bool seen;

	return !read_poll_timeout(test_bit, seen, seen, POLL_US, DEADLINE_US,
				  false, type, &end->events);
}

bool gets_interrupts(struct end *end, int count)
{
	int seen;

	read_poll_timeout(smp_load_acquire, seen, seen >= count, POLL_US,
			  DEADLINE_US, true, &end->interrupts);
	return seen == count;
}

static int add_device(struct ib_device *device)
{
	struct ib_port_attr attr;
	struct end *end;

	if (!strcmp(device->name, "softib0"))
		end = &a;
	else if (!strcmp(device->name, "softib1"))
		end = &b;
	else
		return -EOPNOTSUPP;
	if (ib_query_port(device, 1, &attr))
		return -EIO;
	end->device = device;
	end->lid = attr.lid;
	return 0;
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = add_device };

static int __init rig_init(void)
{
	const struct test_case *test = test_cases;
	int err;

	while (test->name && strcmp(test->name, name))
		test++;
	if (!test->name)
		return -ENOENT;
	err = ib_register_client(&client);
	if (err)
		return err;
	if (!a.device || !b.device)
		err = -ENODEV;
	else if (!test->run())
		err = -EINVAL;
	end_destroy(&a);
	end_destroy(&b);
	ib_unregister_client(&client);
	return err;
}

static void __exit rig_exit(void)
{
}

module_init(rig_init);
module_exit(rig_exit);
MODULE_DESCRIPTION("Checks of softib's verbs");
MODULE_LICENSE("GPL");
