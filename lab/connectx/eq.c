// SPDX-License-Identifier: GPL-2.0
/* Event queues, and their interrupts. */
#include "hca.h"

#include "hw/pci/msix.h"

struct eq {
	struct object object;
	struct ring ring;
	u64 types;
	unsigned int vector;
	u32 produced, consumed;
	bool armed;
};

static enum command_status eq_init(struct object *object)
{
	const u8 *eqc = AT(create_eq_in, object->command, eq_context_entry);
	struct eq *eq = container_of(object, struct eq, object);

	eq->types = ldq_be_p(AT(create_eq_in, object->command, event_bitmask));
	eq->vector = GET(eqc, eqc, intr);
	if (eq->vector >= MSIX_VECTORS)
		return refuse(object->hca, STATUS_BAD_PARAMETER, "no vector %u", eq->vector);
	eq->ring.log_size = GET(eqc, eqc, log_eq_size);
	eq->ring.log_stride = ctz32(sizeof(struct eqe));
	if (!ring_init(&eq->ring, object, AT(create_eq_in, object->command, pas),
		       GET(eqc, eqc, log_page_size), GET(eqc, eqc, page_offset), LOG_MAX_CQ_SIZE))
		return STATUS_BAD_PARAMETER;
	return STATUS_OK;
}

const struct object_ops eq_ops = { .size = sizeof(struct eq), .init = eq_init };

static void interrupt_if_due(struct eq *eq)
{
	if (!eq->armed || !((eq->produced - eq->consumed) & MASK_24))
		return;
	eq->armed = false;
	msix_notify(&eq->object.hca->pci, eq->vector);
}

void eq_post(struct eq *eq, struct eqe *eqe)
{
	if (((eq->produced - eq->consumed) & MASK_24) >> eq->ring.log_size) {
		complain(eq->object.hca, "EQ %#x overran", eq->object.number);
		return;
	}
	ring_publish(eq->object.hca, &eq->ring, eq->produced++, eqe);
	interrupt_if_due(eq);
}

struct eq *eq_for(struct hca *hca, enum event_type type)
{
	GTreeNode *node;

	for (node = g_tree_node_first(hca->objects[EQ]); node; node = g_tree_node_next(node)) {
		struct eq *eq = g_tree_node_value(node);

		if (eq->types & BIT_ULL(type))
			return eq;
	}
	return NULL;
}

/* An event that no EQ has asked for is lost. */
void eq_post_async(struct hca *hca, struct eqe *eqe)
{
	struct eq *eq = eq_for(hca, eqe->type);

	if (eq)
		eq_post(eq, eqe);
}

void eq_post_port(struct port *port, enum port_event event)
{
	struct eqe eqe = { .type = EVENT_PORT, .subtype = event, .port.number = port->number << 4 };

	if (port->hca)
		eq_post_async(port->hca, &eqe);
}

void eq_doorbell(struct hca *hca, u32 value, bool arm)
{
	struct eq *eq = object_find(hca, EQ, value >> 24);

	if (!eq)
		return;
	eq->consumed = value & MASK_24;
	eq->armed |= arm;
	interrupt_if_due(eq);
}
