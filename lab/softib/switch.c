// SPDX-License-Identifier: GPL-2.0
/* Forwarding, by the SM's tables or along a directed route. */
#include <rdma/ib_mad.h>

#include "verbs.h"

#define SWITCH_GUID	0x02005ffb00010000ULL
#define NO_PORT		0xff

struct softib_switch softib_switch;

/* The switch's port for @dlid: 0 for the switch itself, or NO_PORT. */
static unsigned int lft_lookup(u16 dlid)
{
	unsigned int num;

	if (dlid > READ_ONCE(softib_switch.lft_top))
		return NO_PORT;
	num = READ_ONCE(softib_switch.lft[dlid]);
	return num <= softib_switch.num_ports ? num : NO_PORT;
}

static struct softib_port *egress(unsigned int num, enum ib_port_state state)
{
	struct softib_port *port;

	if (!num || num > softib_switch.num_ports)
		return NULL;
	port = softib_switch.ports[num].peer;
	return softib_link_is(port, state) ? port : NULL;
}

/* The HCA port that gets a packet for @dlid over links that are in @state. */
struct softib_port *softib_route(struct softib_port *from, u16 dlid,
				 enum ib_port_state state)
{
	struct softib_port *to;

	if (from->hca) {
		if (unlikely(!softib_link_is(from, state)))
			return NULL;
		if (softib_port_has_lid(from, dlid))
			return from;
	}
	/* An armed port receives already, though it cannot send yet. */
	to = egress(lft_lookup(dlid), min_t(int, state, IB_PORT_ARMED));
	return to && softib_port_has_lid(to, dlid) ? to : NULL;
}

bool softib_switch_replicates(u16 mlid, unsigned int port_num)
{
	unsigned int entry = mlid - SOFTIB_UNICAST_LIDS;

	if (softib_config.unmanaged)
		return mlid != SOFTIB_PERMISSIVE_LID;
	return entry < SOFTIB_MULTICAST_LIDS &&
	       READ_ONCE(*softib_mft_mask(port_num / SOFTIB_MFT_MASK_BITS, entry)) &
	       BIT(port_num % SOFTIB_MFT_MASK_BITS);
}

/* ib_mad does the HCAs' share of the hop pointer's steps; this is the rest. */
static void forward_directed(struct softib_port *ingress, struct ib_smp *smp)
{
	struct softib_port *to;
	unsigned int num;

	if (smp->hop_cnt >= IB_SMP_MAX_PATH_HOPS || !smp->hop_ptr ||
	    smp->hop_ptr > smp->hop_cnt || smp->dr_slid != IB_LID_PERMISSIVE ||
	    smp->dr_dlid != IB_LID_PERMISSIVE)
		return;

	if (ib_get_smp_direction(smp)) {
		if (smp->hop_ptr == 1)
			return;
		num = smp->return_path[--smp->hop_ptr];
	} else {
		smp->return_path[smp->hop_ptr] = ingress->num;
		if (smp->hop_ptr < smp->hop_cnt)
			num = smp->initial_path[++smp->hop_ptr];
		else if (softib_sma_answer(ingress, smp))
			num = ingress->num;
		else
			return;
	}
	to = egress(num, IB_PORT_INIT);
	if (to)
		softib_smp_receive(to, SOFTIB_PERMISSIVE_LID, smp);
}

static void forward_routed(struct softib_port *from, u16 dlid, struct ib_smp *smp)
{
	struct softib_port *own = &softib_switch.ports[0];
	struct softib_port *to;

	/* A request for the switch turns into a response from it. */
	if (from->hca && !lft_lookup(dlid) && softib_port_has_lid(own, dlid)) {
		if (!softib_sma_answer(from->peer, smp))
			return;
		dlid = READ_ONCE(from->lid);
		from = own;
	}
	to = softib_route(from, dlid, IB_PORT_INIT);
	if (to)
		softib_smp_receive(to, READ_ONCE(from->lid), smp);
}

/* @from is an HCA's port or the switch's own. Interrupts are off. */
void softib_send_smp(struct softib_port *from, u16 dlid, struct ib_smp *smp)
{
	if (from->hca && !softib_link_is(from, IB_PORT_INIT))
		return;
	rcu_read_lock();
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		forward_directed(from->peer, smp);
	else
		forward_routed(from, dlid, smp);
	rcu_read_unlock();
}

int softib_switch_init(unsigned int num_ports)
{
	struct softib_switch *sw = &softib_switch;

	sw->num_ports = num_ports;
	sw->ports = kvcalloc(num_ports + 1, sizeof(*sw->ports), GFP_KERNEL);
	sw->mft = kvcalloc(num_ports / SOFTIB_MFT_MASK_BITS + 1,
			   SOFTIB_MULTICAST_LIDS * sizeof(*sw->mft), GFP_KERNEL);
	if (!sw->ports || !sw->mft) {
		softib_switch_exit();
		return -ENOMEM;
	}
	memset(sw->lft, NO_PORT, sizeof(sw->lft));
	for (unsigned int num = 0; num <= num_ports; num++) {
		sw->ports[num].num = num;
		sw->ports[num].guid = cpu_to_be64(SWITCH_GUID);
		softib_port_reset(&sw->ports[num]);
		if (softib_config.unmanaged && num) {
			sw->lft[num] = num;
			sw->lft_top = num;
		}
	}
	sw->ports[0].state = IB_PORT_ACTIVE;
	return 0;
}

void softib_switch_exit(void)
{
	kvfree(softib_switch.mft);
	kvfree(softib_switch.ports);
}
