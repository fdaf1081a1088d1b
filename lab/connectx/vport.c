// SPDX-License-Identifier: GPL-2.0
/* The commands that show the port to the driver. */
#include "hca.h"

#define PTYS_WIDTH_4X		BIT(2)
#define PTYS_SPEED_EDR		BIT(5)
#define PPCNT_INFINIBAND	0x20

enum port_register {
	REG_PMTU		= 0x5003,
	REG_PTYS		= 0x5004,
	REG_PPCNT		= 0x5008,
	REG_PVLC		= 0x500f,
	REG_NODE_DESCRIPTION	= 0x6001,
	REG_HOST_ENDIANNESS	= 0x7004,
};

static void port_counters(struct hca *hca, const u8 *in, u8 *out)
{
	if (GET(ppcnt_reg, in, grp) == PPCNT_INFINIBAND)
		SET(ib_port_cntrs_grp_data_layout, AT(ppcnt_reg, out, counter_set),
		    link_downed_counter, MIN(hca->port.times_down, UINT8_MAX));
}

enum command_status vport_access_register(struct command *cmd)
{
	unsigned int id = GET(access_register_in, cmd->in, register_id);
	const u8 *in = AT(access_register_in, cmd->in, register_data);
	u8 *out = AT(access_register_out, cmd->out, register_data);
	struct hca *hca = cmd->hca;

	if (cmd->modifier == MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE) {
		if (id == REG_NODE_DESCRIPTION)
			memcpy(hca->description, in, sizeof(hca->description));
		else if (id != REG_HOST_ENDIANNESS)
			return refuse(hca, STATUS_BAD_PARAMETER, "cannot write register %#x", id);
		return STATUS_OK;
	}

	switch (id) {
	case REG_PMTU:
		SET(pmtu_reg, out, max_mtu, MAX_MTU);
		SET(pmtu_reg, out, admin_mtu, MAX_MTU);
		SET(pmtu_reg, out, oper_mtu, 128 << PORT_GET(&hca->port, neighbor_mtu));
		return STATUS_OK;
	case REG_PTYS:
		SET(ptys_reg, out, ib_link_width_oper, PTYS_WIDTH_4X);
		SET(ptys_reg, out, ib_proto_oper, PTYS_SPEED_EDR);
		return STATUS_OK;
	case REG_PPCNT:
		port_counters(hca, in, out);
		return STATUS_OK;
	case REG_PVLC:
		SET(pvlc_reg, out, vl_hw_cap, PORT_GET(&hca->port, vl_cap));
		return STATUS_OK;
	case REG_NODE_DESCRIPTION:
		memcpy(out, hca->description, sizeof(hca->description));
		return STATUS_OK;
	}
	return refuse(hca, STATUS_BAD_PARAMETER, "cannot read register %#x", id);
}

enum command_status vport_query(struct command *cmd)
{
	u8 *out = AT(query_hca_vport_context_out, cmd->out, hca_vport_context);
	struct hca *hca = cmd->hca;
	struct port *port = &hca->port;

	SET(hca_vport_context, out, has_smi, 1);
	SET(hca_vport_context, out, system_image_guid, hca->guid);
	SET(hca_vport_context, out, node_guid, hca->guid);
	SET(hca_vport_context, out, port_guid, hca->guid);
	SET(hca_vport_context, out, port_physical_state, PORT_GET(port, phys_state));
	SET(hca_vport_context, out, port_state, PORT_GET(port, state));
	SET(hca_vport_context, out, vport_state, PORT_GET(port, state));
	SET(hca_vport_context, out, cap_mask1, PORT_GET(port, capabilities));
	SET(hca_vport_context, out, cap_mask1_field_select, UINT32_MAX);
	SET(hca_vport_context, out, lid, PORT_GET(port, lid));
	SET(hca_vport_context, out, lmc, PORT_GET(port, lmc));
	SET(hca_vport_context, out, subnet_timeout, PORT_GET(port, subnet_timeout));
	SET(hca_vport_context, out, sm_lid, PORT_GET(port, sm_lid));
	SET(hca_vport_context, out, sm_sl, PORT_GET(port, sm_sl));
	SET(hca_vport_context, out, qkey_violation_counter,
	    MIN(hca->controls[COUNT_BAD_QKEY], UINT16_MAX));
	SET(hca_vport_context, out, pkey_violation_counter,
	    MIN(hca->controls[COUNT_BAD_PKEY], UINT16_MAX));
	return STATUS_OK;
}

/* The driver changes only the capability mask, as when an SM or the CM starts. */
enum command_status vport_modify(struct command *cmd)
{
	const u8 *in = AT(modify_hca_vport_context_in, cmd->in, hca_vport_context);
	u32 mask = GET(hca_vport_context, in, cap_mask1_field_select);
	struct port *port = &cmd->hca->port;
	u32 old = PORT_GET(port, capabilities);
	u32 new = (old & ~mask) | (GET(hca_vport_context, in, cap_mask1) & mask);
	struct packet *trap;

	PORT_SET(port, capabilities, new);
	trap = new == old ? NULL : sma_trap(port, UMAD_SM_LOCAL_CHANGES_TRAP);
	if (trap)
		wire_send(port, trap);
	return STATUS_OK;
}

enum command_status vport_query_gid(struct command *cmd)
{
	unsigned int index = GET(query_hca_vport_gid_in, cmd->in, gid_index);
	u8 *gid = AT(query_hca_vport_gid_out, cmd->out, gid);
	struct port *port = &cmd->hca->port;

	if (index >= GUIDS)
		return refuse(cmd->hca, STATUS_BAD_PARAMETER, "no GID %u", index);
	stq_be_p(gid, PORT_GET(port, gid_prefix));
	stq_he_p(gid + sizeof(u64), port->guids[index]);
	return STATUS_OK;
}

enum command_status vport_query_pkey(struct command *cmd)
{
	unsigned int index = GET(query_hca_vport_pkey_in, cmd->in, pkey_index);

	if (index >= PKEYS)
		return refuse(cmd->hca, STATUS_BAD_PARAMETER, "no P_Key %u", index);
	SET(pkey, AT(query_hca_vport_pkey_out, cmd->out, pkey), pkey,
	    port_pkey(&cmd->hca->port, index));
	return STATUS_OK;
}

static void report_traffic(u8 *out, const struct traffic *traffic)
{
	SET(traffic_counter, out, packets, traffic->packets);
	SET(traffic_counter, out, octets, traffic->bytes);
}

enum command_status vport_query_counters(struct command *cmd)
{
	struct port *port = &cmd->hca->port;
	u8 *out = cmd->out;

	report_traffic(AT(query_vport_counter_out, out, transmitted_ib_unicast), &port->sent[0]);
	report_traffic(AT(query_vport_counter_out, out, transmitted_ib_multicast), &port->sent[1]);
	report_traffic(AT(query_vport_counter_out, out, received_ib_unicast), &port->received[0]);
	report_traffic(AT(query_vport_counter_out, out, received_ib_multicast), &port->received[1]);
	return STATUS_OK;
}

/* Every set of queue counters shows the whole adapter's. */
enum command_status vport_query_q_counter(struct command *cmd)
{
	const u32 *counts = cmd->hca->controls;

	SET(query_q_counter_out, cmd->out, out_of_buffer, counts[COUNT_NO_BUFFER]);
	SET(query_q_counter_out, cmd->out, rnr_nak_retry_err, counts[COUNT_RNR_NAKS]);
	SET(query_q_counter_out, cmd->out, packet_seq_err, counts[COUNT_SEQUENCE_NAKS]);
	SET(query_q_counter_out, cmd->out, local_ack_timeout_err, counts[COUNT_TIMEOUTS]);
	return STATUS_OK;
}

enum command_status vport_process_mad(struct command *cmd)
{
	struct umad_smp smp;

	memcpy(&smp, AT(mad_ifc_in, cmd->in, mad), sizeof(smp));
	if (smp.method != UMAD_METHOD_TRAP_REPRESS)
		sma_answer(&cmd->hca->port, &smp);
	memcpy(AT(mad_ifc_out, cmd->out, response_mad_packet), &smp, sizeof(smp));
	return STATUS_OK;
}
