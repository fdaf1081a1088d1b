// SPDX-License-Identifier: GPL-2.0
/* What all the firmware's objects share: numbers, creation, use and destruction. */
#include "hca.h"

#define COMMAND_SLACK		8192
/* Adapters start at different QP numbers, so that mixing up two ends shows. */
#define QPN_STAGGER		0x100

static const struct object_ops plain_ops = { .size = sizeof(struct object) };

#define ALLOCATED(name)		{ #name, MLX5_CMD_OP_ALLOC_##name, MLX5_CMD_OP_DEALLOC_##name }
#define CREATED(name)		{ #name, MLX5_CMD_OP_CREATE_##name, MLX5_CMD_OP_DESTROY_##name }

static const struct object_type {
	struct {
		const char *name;
		u16 create, destroy;
	};
	const struct object_ops *ops;
	u32 first, end;		/* of its numbers */
	u8 number_offset;	/* in the command that destroys it, if not the usual */
} types[OBJECT_KINDS] = {
	[UAR]		= { ALLOCATED(UAR), &plain_ops, FIRST_UAR, BAR_SIZE >> UAR_SHIFT },
	[PD]		= { ALLOCATED(PD), &plain_ops, 1, BIT(23) },
	[XRCD]		= { ALLOCATED(XRCD), &plain_ops, 1, BIT(24) },
	[TRANSPORT_DOMAIN] = { ALLOCATED(TRANSPORT_DOMAIN), &plain_ops, 1, BIT(16) },
	[Q_COUNTER]	= { ALLOCATED(Q_COUNTER), &plain_ops, 1, BIT(8) },
	[MKEY]		= { CREATED(MKEY), &mkey_ops, 2, BIT(24) },
	[EQ]		= { CREATED(EQ), &eq_ops, 1, BIT(8) },
	[CQ]		= { CREATED(CQ), &cq_ops, 1, BIT(24) },
	[RMP]		= { CREATED(RMP), &rmp_ops, 1, BIT(23) },
	/* The driver keeps both kinds of SRQ in one table, by number. */
	[XRC_SRQ]	= { CREATED(XRC_SRQ), &plain_ops, BIT(23), BIT(24) },
	[QP]		= { CREATED(QP), &qp_ops, 2, BIT(LOG_MAX_QP) },
	[TIS]		= { CREATED(TIS), &tis_ops, 1, BIT(16) },
	/* A send doorbell names a QP or an SQ by number alone. */
	[SQ]		= { CREATED(SQ), &sq_ops, BIT(LOG_MAX_QP), BIT(23) },
	[RQ]		= { CREATED(RQ), &rq_ops, BIT(23), BIT(24) },
	[RQT]		= { CREATED(RQT), &rqt_ops, 1, BIT(16) },
	[TIR]		= { CREATED(TIR), &tir_ops, 1, BIT(16) },
	[FLOW_TABLE]	= { CREATED(FLOW_TABLE), &flow_table_ops, 1, BIT(24), 20 },
	[FLOW_GROUP]	= { CREATED(FLOW_GROUP), &flow_group_ops, 1, BIT(24), 24 },
};

static int compare_numbers(const void *a, const void *b)
{
	return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

void objects_init(struct hca *hca)
{
	for (int kind = 0; kind < OBJECT_KINDS; kind++) {
		hca->objects[kind] = g_tree_new(compare_numbers);
		hca->next_number[kind] = types[kind].first;
	}
	hca->next_number[QP] = QPN_STAGGER * hca->port.peer->number;
}

void *object_find(struct hca *hca, enum object_kind kind, u32 number)
{
	return g_tree_lookup(hca->objects[kind], GUINT_TO_POINTER(number));
}

/* The same, where the driver is at fault if there is none. */
void *object_need(struct hca *hca, enum object_kind kind, u32 number)
{
	struct object *object = object_find(hca, kind, number);

	if (!object)
		complain(hca, "no %s %#x", types[kind].name, number);
	return object;
}

/* The object cannot be destroyed for as long as @user exists. */
void *object_hold(struct object *user, enum object_kind kind, u32 number)
{
	struct object *object = object_need(user->hca, kind, number);

	if (object) {
		object->users++;
		g_ptr_array_add(user->held, object);
	}
	return object;
}

static void release(void *held)
{
	struct object *object = held;

	object->users--;
}

static void object_free(struct object *object)
{
	const struct object_ops *ops = types[object->kind].ops;

	if (ops->exit)
		ops->exit(object);
	g_tree_remove(object->hca->objects[object->kind], GUINT_TO_POINTER(object->number));
	g_ptr_array_unref(object->held);
	g_free(object->command);
	g_free(object);
}

/* Returns 0 if all are taken. */
static u32 next_number(struct hca *hca, enum object_kind kind)
{
	const struct object_type *type = &types[kind];
	u32 number;

	if (g_tree_nnodes(hca->objects[kind]) == type->end - type->first)
		return 0;
	do {
		number = hca->next_number[kind]++;
		if (hca->next_number[kind] == type->end)
			hca->next_number[kind] = type->first;
	} while (object_find(hca, kind, number));
	return number;
}

static enum command_status create(struct command *cmd, enum object_kind kind)
{
	const struct object_ops *ops = types[kind].ops;
	u32 number = next_number(cmd->hca, kind);
	enum command_status status = STATUS_OK;
	struct object *object;

	if (!number)
		return STATUS_OVER_LIMIT;
	object = g_malloc0(ops->size);
	object->hca = cmd->hca;
	object->kind = kind;
	object->number = number;
	object->held = g_ptr_array_new_with_free_func(release);
	object->command = memcpy(g_malloc0(cmd->in_len + COMMAND_SLACK), cmd->in, cmd->in_len);
	object->command_len = cmd->in_len;
	g_tree_insert(cmd->hca->objects[kind], GUINT_TO_POINTER(number), object);

	if (ops->init)
		status = ops->init(object);
	if (status)
		object_free(object);
	else
		stl_be_p(cmd->out + NUMBER_OFFSET, number);
	return status;
}

static enum command_status destroy(struct command *cmd, enum object_kind kind)
{
	u32 number = ldl_be_p(cmd->in + (types[kind].number_offset ?: NUMBER_OFFSET)) & MASK_24;
	struct object *object = object_need(cmd->hca, kind, number);

	if (!object)
		return STATUS_BAD_RESOURCE;
	if (object->users)
		return refuse(cmd->hca, STATUS_BAD_STATE, "%s %#x is still in use",
			      types[kind].name, number);
	object_free(object);
	return STATUS_OK;
}

enum command_status object_execute(struct command *cmd)
{
	for (int kind = 0; kind < OBJECT_KINDS; kind++) {
		if (cmd->opcode == types[kind].create)
			return create(cmd, kind);
		if (cmd->opcode == types[kind].destroy)
			return destroy(cmd, kind);
	}
	return refuse(cmd->hca, STATUS_BAD_OPCODE, "no command %#x", cmd->opcode);
}

void objects_destroy_all(struct hca *hca)
{
	GTreeNode *node;

	for (int kind = OBJECT_KINDS - 1; kind >= 0; kind--)
		while ((node = g_tree_node_first(hca->objects[kind])))
			object_free(g_tree_node_value(node));
}

void objects_report_leaks(struct hca *hca)
{
	for (int kind = 0; kind < OBJECT_KINDS; kind++)
		if (g_tree_nnodes(hca->objects[kind]))
			complain(hca, "%d of %s left at teardown",
				 g_tree_nnodes(hca->objects[kind]), types[kind].name);
}
