// SPDX-License-Identifier: GPL-2.0
/* The one switch. It forwards by the SM's tables, or along a directed route. */
#include "hca.h"

#define NO_PORT			0xff

struct ib_switch the_switch;

static void switch_init(struct ib_switch *sw)
{
	port_reset(&sw->ports[0], GUID_BASE);
	PORT_SET(&sw->ports[0], state, IBV_PORT_ACTIVE);
	PORT_SET(&sw->ports[0], phys_state, PHYS_LINK_UP);
	SET(smp_switch_info, sw->info, linear_cap, UNICAST_LIDS);
	SET(smp_switch_info, sw->info, multicast_cap, MULTICAST_LIDS);
	memset(sw->linear, NO_PORT, sizeof(sw->linear));
}

/* The switch grows a port for each adapter. */
bool switch_connect(struct port *port)
{
	struct ib_switch *sw = &the_switch;

	if (sw->num_ports == MAX_ADAPTERS)
		return false;
	if (!sw->num_ports)
		switch_init(sw);
	port->peer = &sw->ports[++sw->num_ports];
	*port->peer = (struct port){ .peer = port, .number = sw->num_ports, .enabled = true };
	port_reset(port->peer, GUID_BASE);
	return true;
}

static void send_by(unsigned int number, struct packet *packet)
{
	if (number && number <= the_switch.num_ports)
		wire_send(&the_switch.ports[number], packet);
	else
		g_free(packet);
}

static unsigned int route(u16 dlid)
{
	if (dlid > GET(smp_switch_info, the_switch.info, linear_top))
		return NO_PORT;
	return the_switch.linear[dlid];
}

static void replicate(struct packet *packet)
{
	unsigned int entry = packet->h.dlid - FIRST_MULTICAST_LID;

	for (unsigned int i = 1; entry < MULTICAST_LIDS && i <= the_switch.num_ports; i++) {
		u16 mask = be16_to_cpu(the_switch.multicast[i / PORTS_PER_MASK][entry]);

		if (mask & BIT(i % PORTS_PER_MASK) && i != packet->ingress->number)
			send_by(i, packet_clone(packet));
	}
	g_free(packet);
}

/* Returns the port by which the SMP goes on. */
static unsigned int step_directed(struct packet *packet)
{
	struct umad_smp *smp = (struct umad_smp *)packet->payload;

	if (packet->len != sizeof(*smp) || smp->hop_cnt >= UMAD_SMP_MAX_HOPS ||
	    !smp->hop_ptr || smp->hop_ptr > smp->hop_cnt)
		return NO_PORT;
	if (be16_to_cpu(smp->status) & UMAD_SMP_DIRECTION)
		return smp->hop_ptr > 1 ? smp->return_path[--smp->hop_ptr] : NO_PORT;
	if (smp->hop_ptr == smp->hop_cnt)
		return sma_receive(packet->ingress, packet) ? packet->ingress->number : NO_PORT;
	smp->return_path[smp->hop_ptr] = packet->ingress->number;
	return smp->initial_path[++smp->hop_ptr];
}

void switch_forward(struct packet *packet)
{
	if (is_multicast(packet)) {
		replicate(packet);
	} else if (is_smp(packet) && packet->h.dlid == PERMISSIVE_LID) {
		send_by(step_directed(packet), packet);
	} else {
		/* A request to the switch turns into its response. */
		if (is_smp(packet) && !route(packet->h.dlid))
			sma_receive(packet->ingress, packet);
		send_by(route(packet->h.dlid), packet);
	}
}

void switch_port_changed(void)
{
	struct packet *trap = sma_trap(&the_switch.ports[0], UMAD_SM_LINK_STATE_CHANGED_TRAP);

	SET(smp_switch_info, the_switch.info, port_state_change, 1);
	if (trap)
		send_by(route(trap->h.dlid), trap);
}
