// SPDX-License-Identifier: GPL-2.0
/*
 * What the adapter reports. The limits are a ConnectX-5's. A feature that the
 * model lacks is left out, which keeps that part of the driver asleep.
 */
#include "hca.h"

#define CURRENT_VALUES		BIT(0)
#define COMPARE_SWAP		BIT(0)
#define FETCH_ADD		BIT(1)

enum cap_type { CAP_GENERAL, CAP_ATOMIC = 3, CAP_IPOIB_ENHANCED = 6, CAP_FLOW_TABLE };

#define GENERAL(f)		FIELD_OF(cmd_hca_cap, f)
#define ATOMIC(f)		FIELD_OF(atomic_caps, f)
#define IPOIB(f)		FIELD_OF(per_protocol_networking_offload_caps, f)
#define STEERING(f)		FIELD_OF(flow_table_nic_cap, flow_table_properties_nic_receive.f)

struct capability {
	struct field field;
	u32 value;
};

static const struct capability general[] = {
	{ GENERAL(num_ports), 1 },
	{ GENERAL(ib_virt), 1 },
	{ GENERAL(rc), 1 },
	{ GENERAL(ud), 1 },
	/* No XRC QP can be made, but Linux 6.1's driver needs an XRC SRQ. */
	{ GENERAL(xrc), 1 },
	{ GENERAL(atomic), 1 },
	{ GENERAL(set_deth_sqpn), 1 },
	{ GENERAL(block_lb_mc), 1 },
	{ GENERAL(pkv), 1 },
	{ GENERAL(qkv), 1 },
	{ GENERAL(ipoib_basic_offloads), 1 },
	{ GENERAL(cq_moderation), 1 },
	{ GENERAL(cq_period_mode_modify), 1 },
	{ GENERAL(cq_period_start_from_cqe), 1 },
	{ GENERAL(cqe_version), 1 },
	{ GENERAL(vport_counters), 1 },
	{ GENERAL(retransmission_q_counters), 1 },
	/* This makes the driver register memory by command rather than by WQE. */
	{ GENERAL(umr_modify_entity_size_disabled), 1 },
	{ GENERAL(local_ca_ack_delay), 16 },
	{ GENERAL(stat_rate_support), 0xffff },
	{ GENERAL(device_frequency_mhz), 1000 },
	{ GENERAL(device_frequency_khz), MILLION },
	{ GENERAL(bf), 1 },
	{ GENERAL(log_bf_reg_size), 9 },
	{ GENERAL(log_pg_sz), UAR_SHIFT },
	{ GENERAL(uar_sz), 5 },

	{ GENERAL(log_max_qp), LOG_MAX_QP },
	{ GENERAL(log_max_qp_sz), LOG_MAX_WQ_SIZE },
	{ GENERAL(log_max_msg), LOG_MAX_MESSAGE },
	{ GENERAL(max_wqe_sz_sq), MAX_SEND_WQE },
	{ GENERAL(max_wqe_sz_rq), MAX_RECV_WQE },
	{ GENERAL(log_max_ra_req_qp), 4 },
	{ GENERAL(log_max_ra_res_qp), 4 },
	{ GENERAL(log_max_srq), 23 },
	{ GENERAL(log_max_rmp), 23 },
	{ GENERAL(log_max_srq_sz), LOG_MAX_WQ_SIZE },
	{ GENERAL(log_max_cq), 24 },
	{ GENERAL(log_max_cq_sz), LOG_MAX_CQ_SIZE },
	{ GENERAL(log_max_eq), 6 },
	{ GENERAL(log_max_eq_sz), LOG_MAX_CQ_SIZE },
	{ GENERAL(log_max_mkey), 24 },
	{ GENERAL(log_max_mrw_sz), 64 },
	{ GENERAL(log_max_klm_list_size), 16 },
	{ GENERAL(log_max_pd), 23 },
	{ GENERAL(log_max_mcg), 21 },
	{ GENERAL(max_qp_mcg), MAX_QPS_PER_GROUP },
	{ GENERAL(max_qp_cnt), 255 },
	{ GENERAL(log_max_transport_domain), 16 },
	{ GENERAL(log_max_rq), 23 },
	{ GENERAL(log_max_sq), 23 },
	{ GENERAL(log_max_wq_sz), LOG_MAX_WQ_SIZE },
	{ GENERAL(log_max_tir), 16 },
	{ GENERAL(log_max_tis), 16 },
	{ GENERAL(log_max_rqt), 16 },
	{ GENERAL(log_max_rqt_size), LOG_MAX_RQT_SIZE },
	{ }
};

/* The model runs no atomics, but rdma_cm allows them on the QPs that it connects. */
static const struct capability atomic[] = {
	{ ATOMIC(atomic_operations), COMPARE_SWAP | FETCH_ADD },
	{ ATOMIC(atomic_size_qp), MLX5_ATOMIC_CAPS_ATOMIC_SIZE_QP_8_BYTES },
	{ }
};

static const struct capability ipoib[] = {
	{ IPOIB(csum_cap), 1 },
	{ IPOIB(max_lso_cap), LOG_MAX_LSO },
	{ IPOIB(rss_ind_tbl_cap), LOG_MAX_RQT_SIZE },
	{ }
};

static const struct capability steering[] = {
	{ STEERING(ft_support), 1 },
	{ STEERING(flow_modify_en), 1 },
	{ STEERING(modify_root), 1 },
	{ STEERING(identified_miss_table_mode), 1 },
	{ STEERING(flow_table_modify), 1 },
	{ STEERING(log_max_ft_size), 24 },
	{ STEERING(max_ft_level), 255 },
	{ STEERING(ft_field_support.outer_ip_version), 1 },
	{ }
};

static void report(u8 *out, const struct capability *list)
{
	for (; list->value; list++)
		field_set(out, list->field, list->value);
}

static void report_general(struct hca *hca, u8 *out)
{
	memset(out, 0, sizeof(hca->caps));
	report(out, general);
	SET(cmd_hca_cap, out, ipoib_enhanced_offloads, hca->controls[CONTROL_ENHANCED]);
	SET(cmd_hca_cap, out, ts_cqe_to_dest_cqn, hca->controls[CONTROL_PORT_TIMESTAMPS]);
}

void caps_reset(struct hca *hca)
{
	report_general(hca, hca->caps);
}

enum command_status caps_query(struct command *cmd)
{
	u8 *out = AT(query_hca_cap_out, cmd->out, capability);

	switch (cmd->modifier >> 1) {
	case CAP_GENERAL:
		if (cmd->modifier & CURRENT_VALUES)
			memcpy(out, cmd->hca->caps, sizeof(cmd->hca->caps));
		else
			report_general(cmd->hca, out);
		return STATUS_OK;
	case CAP_ATOMIC:
		report(out, atomic);
		return STATUS_OK;
	case CAP_IPOIB_ENHANCED:
		report(out, ipoib);
		return STATUS_OK;
	case CAP_FLOW_TABLE:
		report(out, steering);
		return STATUS_OK;
	}
	return refuse(cmd->hca, STATUS_BAD_PARAMETER, "no capabilities %#x", cmd->modifier >> 1);
}

enum command_status caps_set(struct command *cmd)
{
	if (cmd->modifier >> 1 != CAP_GENERAL)
		return refuse(cmd->hca, STATUS_BAD_PARAMETER, "cannot set capabilities %#x",
			      cmd->modifier >> 1);
	memcpy(cmd->hca->caps, AT(set_hca_cap_in, cmd->in, capability), sizeof(cmd->hca->caps));
	return STATUS_OK;
}
