// SPDX-License-Identifier: GPL-2.0
/* The firmware's life cycle, and which function serves which command. */
#include "hca.h"

#include "qemu/cutils.h"

#define FIRMWARE_PAGES		8
#define ISSI_1			BIT(1)

enum page_operation { PAGES_GIVE = 1, PAGES_TAKE };

/* Everything but the command queue starts anew. */
void firmware_reset(struct hca *hca)
{
	g_tree_remove_all(hca->groups);
	objects_destroy_all(hca);
	hca->port.enabled = false;
	port_link_update(&hca->port);
	port_reset(&hca->port, hca->guid);
	g_array_set_size(hca->pages, 0);
	strpadcpy(hca->description, sizeof(hca->description), "emulated ConnectX-5", 0);
	caps_reset(hca);
}

static enum command_status enable(struct command *cmd)
{
	firmware_reset(cmd->hca);
	return STATUS_OK;
}

static enum command_status init(struct command *cmd)
{
	cmd->hca->port.enabled = true;
	port_link_update(&cmd->hca->port);
	return STATUS_OK;
}

static enum command_status teardown(struct command *cmd)
{
	objects_report_leaks(cmd->hca);
	cmd->hca->port.enabled = false;
	port_link_update(&cmd->hca->port);
	return STATUS_OK;
}

static enum command_status query_issi(struct command *cmd)
{
	SET(query_issi_out, cmd->out, supported_issi_dw0, ISSI_1);
	return STATUS_OK;
}

static enum command_status query_adapter(struct command *cmd)
{
	SET(query_adapter_out, cmd->out, query_adapter_struct.ieee_vendor_id, VENDOR_OUI);
	return STATUS_OK;
}

static enum command_status query_pages(struct command *cmd)
{
	SET(query_pages_out, cmd->out, num_pages, FIRMWARE_PAGES);
	return STATUS_OK;
}

/* The model only keeps the pages, to hand them back. */
static enum command_status manage_pages(struct command *cmd)
{
	size_t count = GET(manage_pages_in, cmd->in, input_num_entries);
	GArray *pages = cmd->hca->pages;

	if (cmd->modifier == PAGES_GIVE && count <= cmd->in_len / sizeof(u64)) {
		g_array_append_vals(pages, AT(manage_pages_in, cmd->in, pas), count);
	} else if (cmd->modifier == PAGES_TAKE && count <= cmd->out_len / sizeof(u64)) {
		count = MIN(count, pages->len);
		SET(manage_pages_out, cmd->out, output_num_entries, count);
		memcpy(AT(manage_pages_out, cmd->out, pas), pages->data, count * sizeof(u64));
		g_array_remove_range(pages, 0, count);
	} else {
		return refuse(cmd->hca, STATUS_BAD_PARAMETER, "bad MANAGE_PAGES");
	}
	return STATUS_OK;
}

/* For commands that change nothing here, or whose true answer is all zeroes */
static enum command_status acknowledge(struct command *cmd)
{
	return STATUS_OK;
}

static enum command_status (*const handlers[])(struct command *cmd) = {
	[MLX5_CMD_OP_ENABLE_HCA]		= enable,
	[MLX5_CMD_OP_DISABLE_HCA]		= acknowledge,
	[MLX5_CMD_OP_INIT_HCA]			= init,
	[MLX5_CMD_OP_TEARDOWN_HCA]		= teardown,
	[MLX5_CMD_OP_QUERY_ISSI]		= query_issi,
	[MLX5_CMD_OP_SET_ISSI]			= acknowledge,
	[MLX5_CMD_OP_QUERY_ADAPTER]		= query_adapter,
	[MLX5_CMD_OP_QUERY_PAGES]		= query_pages,
	[MLX5_CMD_OP_MANAGE_PAGES]		= manage_pages,
	[MLX5_CMD_OP_QUERY_HCA_CAP]		= caps_query,
	[MLX5_CMD_OP_SET_HCA_CAP]		= caps_set,
	[MLX5_CMD_OP_QUERY_SPECIAL_CONTEXTS]	= acknowledge,
	[MLX5_CMD_OP_NOP]			= acknowledge,

	[MLX5_CMD_OP_ACCESS_REG]		= vport_access_register,
	[MLX5_CMD_OP_QUERY_NIC_VPORT_CONTEXT]	= acknowledge,
	[MLX5_CMD_OP_QUERY_HCA_VPORT_CONTEXT]	= vport_query,
	[MLX5_CMD_OP_MODIFY_HCA_VPORT_CONTEXT]	= vport_modify,
	[MLX5_CMD_OP_QUERY_HCA_VPORT_GID]	= vport_query_gid,
	[MLX5_CMD_OP_QUERY_HCA_VPORT_PKEY]	= vport_query_pkey,
	[MLX5_CMD_OP_QUERY_VPORT_COUNTER]	= vport_query_counters,
	[MLX5_CMD_OP_QUERY_Q_COUNTER]		= vport_query_q_counter,
	[MLX5_CMD_OP_MAD_IFC]			= vport_process_mad,

	[MLX5_CMD_OP_MODIFY_CQ]			= cq_modify,
	[MLX5_CMD_OP_RST2INIT_QP]		= qp_modify,
	[MLX5_CMD_OP_INIT2INIT_QP]		= qp_modify,
	[MLX5_CMD_OP_INIT2RTR_QP]		= qp_modify,
	[MLX5_CMD_OP_RTR2RTS_QP]		= qp_modify,
	[MLX5_CMD_OP_RTS2RTS_QP]		= qp_modify,
	[MLX5_CMD_OP_SQERR2RTS_QP]		= qp_modify,
	[MLX5_CMD_OP_2ERR_QP]			= qp_modify,
	[MLX5_CMD_OP_2RST_QP]			= qp_modify,
	[MLX5_CMD_OP_QUERY_QP]			= qp_query,
	[MLX5_CMD_OP_ATTACH_TO_MCG]		= multicast_attach,
	[MLX5_CMD_OP_DETACH_FROM_MCG]		= multicast_detach,

	[MLX5_CMD_OP_MODIFY_SQ]			= sq_modify,
	[MLX5_CMD_OP_MODIFY_RQ]			= rq_modify,
	[MLX5_CMD_OP_MODIFY_RQT]		= rqt_modify,
	[MLX5_CMD_OP_MODIFY_TIR]		= tir_modify,
	[MLX5_CMD_OP_MODIFY_FLOW_TABLE]		= steering_modify_table,
	[MLX5_CMD_OP_SET_FLOW_TABLE_ROOT]	= steering_set_root,
	[MLX5_CMD_OP_SET_FLOW_TABLE_ENTRY]	= steering_set_rule,
	[MLX5_CMD_OP_DELETE_FLOW_TABLE_ENTRY]	= steering_delete_rule,
};

enum command_status firmware_execute(struct command *cmd)
{
	if (cmd->opcode < ARRAY_SIZE(handlers) && handlers[cmd->opcode])
		return handlers[cmd->opcode](cmd);
	return object_execute(cmd);
}
