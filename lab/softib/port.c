// SPDX-License-Identifier: GPL-2.0
/* The state of ports and of the cables between them. */
#include <rdma/ib_mad.h>

#include "fabric.h"

#define DEFAULT_GID_PREFIX	0xfe80000000000000ULL
#define STATIC_SM_LID		1
#define STATIC_SUBNET_TIMEOUT	18
#define WIDTHS			(IB_WIDTH_1X | IB_WIDTH_4X)
#define SPEEDS			(IB_SPEED_SDR | IB_SPEED_DDR | IB_SPEED_QDR)
#define ONE_DATA_VL		1
#define RESPONSE_TIME		16	/* 4.096 us << 16 */

/* Serializes all management of the fabric. The data path never takes it. */
DEFINE_SPINLOCK(softib_fabric_lock);

/* An OPA link that the SM gave InfiniBand's largest MTU carries OPA's. */
void softib_port_set_mtu(struct softib_port *port, enum ib_mtu mtu)
{
	WRITE_ONCE(port->mtu, softib_config.opa && mtu == IB_MTU_4096 ?
			      SOFTIB_OPA_MTU : ib_mtu_enum_to_int(mtu));
}

/* Gives a port whose link is down the state that it has at power-on. */
void softib_port_reset(struct softib_port *port)
{
	u32 capabilities = IB_PORT_TRAP_SUP | IB_PORT_SYS_IMAGE_GUID_SUP;
	enum ib_mtu mtu = ib_mtu_int_to_enum(softib_config.mtu);

	if (port->hca)
		capabilities |= IB_PORT_CLIENT_REG_SUP | IB_PORT_CAP_MASK_NOTICE_SUP;

	spin_lock_irq(&softib_fabric_lock);
	port->info = (struct ib_port_info){
		.gid_prefix = cpu_to_be64(DEFAULT_GID_PREFIX),
		.cap_mask = cpu_to_be32(capabilities),
		.link_width_enabled = WIDTHS,
		.link_width_supported = WIDTHS,
		.link_width_active = IB_WIDTH_4X,
		.linkspeed_portstate = SPEEDS << 4,
		.linkspeedactive_enabled = IB_SPEED_QDR << 4 | SPEEDS,
		.vlcap_inittype = ONE_DATA_VL << 4,
		.operationalvl_pei_peo_fpi_fpo = ONE_DATA_VL << 4,
		.inittypereply_mtucap = mtu,
		.guid_cap = 1 + (port->hca && softib_config.sriov),
		.resv_resptimevalue = RESPONSE_TIME,
	};
	port->state = IB_PORT_DOWN;
	port->disabled = false;
	port->alias_guid = 0;
	port->lid = 0;
	port->lmc = 0;
	softib_port_set_mtu(port, mtu);
	memcpy(port->pkeys, softib_config.pkeys, sizeof(port->pkeys));
	if (softib_config.unmanaged && port->hca) {
		port->lid = port->peer->num;
		port->info.sm_lid = cpu_to_be16(STATIC_SM_LID);
		port->info.clientrereg_resv_subnetto = STATIC_SUBNET_TIMEOUT;
	}
	spin_unlock_irq(&softib_fabric_lock);
}

void softib_port_event(struct softib_port *port, enum ib_event_type type)
{
	struct ib_event event = { .element.port_num = port->num, .event = type };

	lockdep_assert_held(&softib_fabric_lock);
	if (!port->hca || port->hca->phase != SOFTIB_RUNNING)
		return;
	event.device = port->hca->ibdev;
	ib_dispatch_event(&event);
}

void softib_port_set_state(struct softib_port *port, enum ib_port_state state)
{
	bool was_active = port->state == IB_PORT_ACTIVE;
	bool active = state == IB_PORT_ACTIVE;

	WRITE_ONCE(port->state, state);
	if (active != was_active)
		softib_port_event(port, active ? IB_EVENT_PORT_ACTIVE :
						 IB_EVENT_PORT_ERR);
}

u8 softib_port_phys_state(const struct softib_port *port)
{
	if (port->state != IB_PORT_DOWN)
		return IB_PORT_PHYS_STATE_LINK_UP;
	return port->disabled ? IB_PORT_PHYS_STATE_DISABLED :
				IB_PORT_PHYS_STATE_POLLING;
}

u64 softib_port_counter(const struct softib_port *port, enum softib_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += per_cpu_ptr(port->counters, cpu)->value[counter];
	return sum;
}

static void link_set_state(struct softib_port *port, enum ib_port_state state)
{
	softib_port_set_state(port, state);
	softib_port_set_state(port->peer, state);
	softib_switch.port_changed = true;
	softib_sma_trap_link_change();
}

void softib_link_drop(struct softib_port *port)
{
	if (port->state != IB_PORT_DOWN)
		link_set_state(port, IB_PORT_DOWN);
}

/* Brings up the link at either end of which @port is, if nothing prevents it. */
void softib_link_train(struct softib_port *port)
{
	struct softib_port *end = port->hca ? port : port->peer;

	if (end->state == IB_PORT_DOWN && end->hca->phase == SOFTIB_RUNNING &&
	    !end->cut && !end->disabled && !end->peer->disabled)
		link_set_state(end, softib_config.unmanaged ? IB_PORT_ACTIVE :
							      IB_PORT_INIT);
}

void softib_port_set_cut(struct softib_port *port, bool cut)
{
	spin_lock_irq(&softib_fabric_lock);
	port->cut = cut;
	if (cut)
		softib_link_drop(port);
	else
		softib_link_train(port);
	spin_unlock_irq(&softib_fabric_lock);
}

void softib_hca_set_phase(struct softib_hca *hca, enum softib_phase phase)
{
	struct softib_port *port;

	spin_lock_irq(&softib_fabric_lock);
	WRITE_ONCE(hca->phase, phase);
	softib_for_each_port(hca, port) {
		if (phase == SOFTIB_ABSENT)
			softib_link_drop(port);
		else
			softib_link_train(port);
	}
	spin_unlock_irq(&softib_fabric_lock);
}
