// SPDX-License-Identifier: GPL-2.0
/* An HCA as the RDMA core sees it: attributes, limits and registration. */
#include <linux/module.h>
#include <linux/platform_device.h>
#include <rdma/ib_mad.h>

#include "aip.h"

bool softib_warn = true;

static const char * const object_names[SOFTIB_OBJECT_KINDS] = {
	[SOFTIB_PD] = "PDs",
	[SOFTIB_MR] = "MRs",
	[SOFTIB_AH] = "AHs",
	[SOFTIB_CQ] = "CQs",
	[SOFTIB_QP] = "QPs",
	[SOFTIB_SRQ] = "SRQs",
};

static const struct rdma_stat_desc counter_descs[SOFTIB_COUNTERS] = {
	[SOFTIB_TX_UD].name = "tx_ud",
	[SOFTIB_RX_UD].name = "rx_ud",
	[SOFTIB_TX_RC].name = "tx_rc",
	[SOFTIB_RX_RC].name = "rx_rc",
	[SOFTIB_TX_MAD].name = "tx_mad",
	[SOFTIB_RX_MAD].name = "rx_mad",
	[SOFTIB_TX_NETDEV].name = "tx_netdev",
	[SOFTIB_RX_NETDEV].name = "rx_netdev",
	[SOFTIB_TX_INLINE].name = "tx_inline",
	[SOFTIB_TX_CSUM].name = "tx_csum",
	[SOFTIB_TX_LSO].name = "tx_lso",
	[SOFTIB_TX_NO_ROUTE].name = "tx_no_route",
	[SOFTIB_TX_OVERSIZE].name = "tx_oversize",
	[SOFTIB_RX_NO_QP].name = "rx_no_qp",
	[SOFTIB_RX_NO_BUFFER].name = "rx_no_buffer",
	[SOFTIB_RX_BAD_PKEY].name = "rx_bad_pkey",
	[SOFTIB_RX_BAD_QKEY].name = "rx_bad_qkey",
	[SOFTIB_RX_FORCED_DROP].name = "rx_forced_drop",
	[SOFTIB_RC_RNR_NAK].name = "rc_rnr_nak",
	[SOFTIB_RC_TIMEOUT].name = "rc_timeout",
};

/* The consumer broke a rule of the verbs. Returns -EINVAL. */
int softib_violation(struct softib_hca *hca, const char *fmt, ...)
{
	static DEFINE_RATELIMIT_STATE(limit, 5 * HZ, 3);
	struct va_format vaf = { .fmt = fmt };
	va_list args;

	atomic_inc(&hca->violations);
	va_start(args, fmt);
	vaf.va = &args;
	if (READ_ONCE(softib_warn))
		WARN(__ratelimit(&limit), "%s: %pV\n", hca->name, &vaf);
	else
		pr_info_ratelimited("%s: %pV\n", hca->name, &vaf);
	va_end(args);
	return -EINVAL;
}

/* The consumer asked for more than there is, as it may. Returns -EINVAL. */
int softib_refuse(struct softib_hca *hca, const char *fmt, ...)
{
	struct va_format vaf = { .fmt = fmt };
	va_list args;

	va_start(args, fmt);
	vaf.va = &args;
	pr_info_ratelimited("%s: refused %pV\n", hca->name, &vaf);
	va_end(args);
	return -EINVAL;
}

int softib_object_get(struct softib_hca *hca, enum softib_object kind)
{
	u32 limit = softib_config.limits.objects[kind];

	if (softib_verb_fails())
		return -ENOMEM;
	if (atomic_add_unless(&hca->objects[kind], 1, limit))
		return 0;
	softib_refuse(hca, "more than %u %s", limit, object_names[kind]);
	return -ENOMEM;
}

void softib_object_put(struct softib_hca *hca, enum softib_object kind)
{
	atomic_dec(&hca->objects[kind]);
}

static struct softib_port *to_port(struct ib_device *ibdev, u32 port_num)
{
	return &to_hca(ibdev)->ports[port_num - 1];
}

static int softib_query_device(struct ib_device *ibdev,
			       struct ib_device_attr *attr,
			       struct ib_udata *udata)
{
	const struct softib_limits *limits = &softib_config.limits;

	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = SOFTIB_VENDOR_ID,
		.max_mr_size = U64_MAX,
		.page_size_cap = GENMASK(30, 12),
		.device_cap_flags = IB_DEVICE_BAD_PKEY_CNTR |
				    IB_DEVICE_BAD_QKEY_CNTR |
				    IB_DEVICE_CURR_QP_STATE_MOD |
				    IB_DEVICE_PORT_ACTIVE_EVENT |
				    IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_MEM_MGT_EXTENSIONS,
		.kernel_cap_flags = IBK_LOCAL_DMA_LKEY,
		.max_pd = limits->objects[SOFTIB_PD],
		.max_mr = limits->objects[SOFTIB_MR],
		.max_ah = limits->objects[SOFTIB_AH],
		.max_cq = limits->objects[SOFTIB_CQ],
		.max_qp = limits->objects[SOFTIB_QP],
		.max_srq = limits->objects[SOFTIB_SRQ],
		.max_qp_wr = limits->queue_depth,
		.max_cqe = limits->cq_depth,
		.max_send_sge = limits->sges,
		.max_recv_sge = limits->sges,
		.max_sge_rd = limits->rd_atomic ? limits->sges : 0,
		.max_qp_rd_atom = limits->rd_atomic,
		.max_qp_init_rd_atom = limits->rd_atomic,
		.max_res_rd_atom = limits->rd_atomic * limits->objects[SOFTIB_QP],
		.max_mcast_grp = limits->groups,
		.max_mcast_qp_attach = limits->qps_per_group,
		.max_total_mcast_qp_attach = limits->groups * limits->qps_per_group,
		.max_fast_reg_page_list_len = limits->mr_pages,
		.max_pkeys = limits->pkeys,
		.local_ca_ack_delay = limits->ack_delay,
	};
	if (attr->max_srq) {
		attr->max_srq_wr = limits->queue_depth;
		attr->max_srq_sge = limits->sges;
	}
	if (limits->moderation) {
		attr->cq_caps.max_cq_moderation_count = SOFTIB_MAX_MODERATION;
		attr->cq_caps.max_cq_moderation_period = SOFTIB_MAX_MODERATION;
	}
	if (softib_config.aip)
		attr->kernel_cap_flags |= IBK_RDMA_NETDEV_OPA;
	if (softib_config.offload) {
		attr->device_cap_flags |= IB_DEVICE_UD_IP_CSUM;
		attr->kernel_cap_flags |= IBK_UD_TSO |
					  IBK_BLOCK_MULTICAST_LOOPBACK;
	}
	return 0;
}

static int softib_query_port(struct ib_device *ibdev, u32 port_num,
			     struct ib_port_attr *attr)
{
	struct softib_port *port = to_port(ibdev, port_num);
	const struct ib_port_info *info = &port->info;
	unsigned long flags;

	if (softib_verb_fails())
		return -EIO;
	spin_lock_irqsave(&softib_fabric_lock, flags);
	*attr = (struct ib_port_attr){
		.subnet_prefix = be64_to_cpu(info->gid_prefix),
		.state = port->state,
		.phys_state = softib_port_phys_state(port),
		.max_mtu = ib_mtu_int_to_enum(softib_config.mtu),
		.active_mtu = ib_mtu_int_to_enum(port->mtu),
		.phys_mtu = softib_config.opa ? SOFTIB_OPA_MTU : 4096,
		.gid_tbl_len = 1 + softib_config.sriov,
		.pkey_tbl_len = softib_config.limits.pkeys,
		.port_cap_flags = be32_to_cpu(info->cap_mask),
		.max_msg_sz = SOFTIB_MAX_MESSAGE,
		.bad_pkey_cntr = softib_port_counter(port, SOFTIB_RX_BAD_PKEY),
		.qkey_viol_cntr = softib_port_counter(port, SOFTIB_RX_BAD_QKEY),
		.lid = port->lid,
		.lmc = port->lmc,
		.sm_lid = be16_to_cpu(info->sm_lid),
		.sm_sl = info->neighbormtu_mastersmsl & 0xf,
		.subnet_timeout = info->clientrereg_resv_subnetto,
		.max_vl_num = info->vlcap_inittype >> 4,
		.active_width = info->link_width_active,
		.active_speed = info->linkspeedactive_enabled >> 4,
	};
	spin_unlock_irqrestore(&softib_fabric_lock, flags);
	return 0;
}

static int softib_get_port_immutable(struct ib_device *ibdev, u32 port_num,
				     struct ib_port_immutable *immutable)
{
	bool opa = softib_config.opa;

	immutable->gid_tbl_len = 1 + softib_config.sriov;
	immutable->pkey_tbl_len = softib_config.limits.pkeys;
	immutable->core_cap_flags = opa ? RDMA_CORE_PORT_INTEL_OPA :
					  RDMA_CORE_PORT_IBA_IB;
	immutable->max_mad_size = opa ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE;
	return 0;
}

static int softib_modify_port(struct ib_device *ibdev, u32 port_num, int mask,
			      struct ib_port_modify *change)
{
	struct softib_port *port = to_port(ibdev, port_num);
	unsigned long flags;
	__be32 old;

	if (mask)
		return -EOPNOTSUPP;
	spin_lock_irqsave(&softib_fabric_lock, flags);
	old = port->info.cap_mask;
	port->info.cap_mask |= cpu_to_be32(change->set_port_cap_mask);
	port->info.cap_mask &= ~cpu_to_be32(change->clr_port_cap_mask);
	if (port->info.cap_mask != old)
		softib_sma_trap_capabilities(port);
	spin_unlock_irqrestore(&softib_fabric_lock, flags);
	return 0;
}

static int softib_query_gid(struct ib_device *ibdev, u32 port_num, int index,
			    union ib_gid *gid)
{
	struct softib_port *port = to_port(ibdev, port_num);

	if (index > softib_config.sriov)
		return -EINVAL;
	gid->global.interface_id = index ? READ_ONCE(port->alias_guid) : port->guid;
	gid->global.subnet_prefix = gid->global.interface_id ? READ_ONCE(port->info.gid_prefix) : 0;
	return 0;
}

static int softib_query_pkey(struct ib_device *ibdev, u32 port_num, u16 index,
			     u16 *pkey)
{
	if (index >= softib_config.limits.pkeys)
		return -EINVAL;
	*pkey = READ_ONCE(to_port(ibdev, port_num)->pkeys[index]);
	return 0;
}

static int softib_process_mad(struct ib_device *ibdev, int flags, u32 port_num,
			      const struct ib_wc *wc, const struct ib_grh *grh,
			      const struct ib_mad *in, struct ib_mad *out,
			      size_t *out_size, u16 *out_pkey_index)
{
	const struct ib_mad_hdr *hdr = &in->mad_hdr;

	/* On OPA ports this replaces the index of every MAD, handled or not. */
	if (wc)
		*out_pkey_index = wc->pkey_index;

	if ((hdr->mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED &&
	     hdr->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE) ||
	    hdr->attr_id == IB_SMP_ATTR_SM_INFO)
		return IB_MAD_RESULT_SUCCESS;

	*out = *in;
	if (!softib_sma_answer(to_port(ibdev, port_num), (struct ib_smp *)out))
		return IB_MAD_RESULT_SUCCESS;
	*out_size = sizeof(*out);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static struct rdma_hw_stats *softib_alloc_hw_port_stats(struct ib_device *ibdev,
							u32 port_num)
{
	return rdma_alloc_hw_stats_struct(counter_descs, SOFTIB_COUNTERS, 0);
}

static int softib_get_hw_stats(struct ib_device *ibdev,
			       struct rdma_hw_stats *stats, u32 port_num,
			       int index)
{
	for (int i = 0; i < SOFTIB_COUNTERS; i++)
		stats->value[i] = softib_port_counter(to_port(ibdev, port_num), i);
	return SOFTIB_COUNTERS;
}

static int softib_alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return softib_object_get(to_hca(pd->device), SOFTIB_PD);
}

static int softib_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	struct softib_hca *hca = to_hca(pd->device);

	if (atomic_read(&pd->usecnt))
		softib_violation(hca, "a PD is freed under %d objects",
				 atomic_read(&pd->usecnt));
	softib_object_put(hca, SOFTIB_PD);
	return 0;
}

static const struct ib_device_ops softib_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_UNKNOWN,

	.alloc_hw_port_stats = softib_alloc_hw_port_stats,
	.alloc_pd = softib_alloc_pd,
	.dealloc_pd = softib_dealloc_pd,
	.get_hw_stats = softib_get_hw_stats,
	.get_port_immutable = softib_get_port_immutable,
	.modify_port = softib_modify_port,
	.process_mad = softib_process_mad,
	.query_device = softib_query_device,
	.query_gid = softib_query_gid,
	.query_pkey = softib_query_pkey,
	.query_port = softib_query_port,

	INIT_RDMA_OBJ_SIZE(ib_pd, softib_pd, ibpd),
};

int softib_device_register(struct softib_hca *hca)
{
	struct softib_device *device = ib_alloc_device(softib_device, ibdev);
	struct ib_device *ibdev;
	int err;

	if (!device)
		return -ENOMEM;
	device->hca = hca;
	ibdev = &device->ibdev;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = hca->guid;
	ibdev->phys_port_cnt = softib_config.ports;
	ibdev->num_comp_vectors = softib_config.vectors;
	ibdev->local_dma_lkey = SOFTIB_DMA_LKEY;
	ibdev->dev.parent = hca->function ?: &hca->pdev->dev;
	strscpy(ibdev->node_desc, hca->name, sizeof(ibdev->node_desc));

	ib_set_device_ops(ibdev, &softib_device_ops);
	ib_set_device_ops(ibdev, &softib_ah_ops);
	ib_set_device_ops(ibdev, &softib_cq_ops);
	ib_set_device_ops(ibdev, &softib_mcast_ops);
	ib_set_device_ops(ibdev, &softib_mr_ops);
	ib_set_device_ops(ibdev, &softib_qp_ops);
	if (softib_config.limits.objects[SOFTIB_SRQ])
		ib_set_device_ops(ibdev, &softib_srq_ops);
	if (softib_config.limits.moderation)
		ib_set_device_ops(ibdev, &softib_moderation_ops);
	if (softib_config.sriov)
		ib_set_device_ops(ibdev, &softib_sriov_ops);
	if (softib_config.aip)
		ib_set_device_ops(ibdev, &softib_aip_ops);

	err = ib_register_device(ibdev, hca->name,
				 softib_config.dma ? &hca->pdev->dev : NULL);
	if (err)
		ib_dealloc_device(ibdev);
	else
		hca->ibdev = ibdev;
	return err;
}

void softib_device_unregister(struct softib_hca *hca)
{
	ib_unregister_device(hca->ibdev);
	for (int kind = 0; kind < SOFTIB_OBJECT_KINDS; kind++) {
		int leaked = atomic_xchg(&hca->objects[kind], 0);

		if (leaked)
			softib_violation(hca, "%d %s leaked", leaked,
					 object_names[kind]);
	}
	ib_dealloc_device(hca->ibdev);
	hca->ibdev = NULL;
}
