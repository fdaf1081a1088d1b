// SPDX-License-Identifier: GPL-2.0
/* A port's link and addresses, on an adapter or on the switch. */
#include "hca.h"

#define DEFAULT_GID_PREFIX	0xfe80000000000000ULL
#define DEFAULT_PKEY		0xffff
#define GRH_VERSION		6
#define GRH_NEXT_HEADER		0x1b
#define WIDTH_1X		1
#define WIDTH_4X		2
#define SPEED_QDR		4
#define SPEEDS_UP_TO_QDR	7
#define EXT_SPEED_EDR		2
#define EXT_SPEEDS_UP_TO_EDR	3
#define ONE_DATA_VL		1
#define RESPONSE_TIME		16

/* The link must be down. */
void port_reset(struct port *port, u64 guid)
{
	memset(port->info, 0, sizeof(port->info));
	memset(port->pkeys, 0, sizeof(port->pkeys));
	memset(port->guids, 0, sizeof(port->guids));
	port->pkeys[0] = cpu_to_be16(DEFAULT_PKEY);
	port->guids[0] = cpu_to_be64(guid);

	PORT_SET(port, gid_prefix, DEFAULT_GID_PREFIX);
	PORT_SET(port, capabilities, IBV_PORT_TRAP_SUP | IBV_PORT_SYS_IMAGE_GUID_SUP |
		 IBV_PORT_EXTENDED_SPEEDS_SUP | IBV_PORT_CAP_MASK_NOTICE_SUP |
		 IBV_PORT_CLIENT_REG_SUP);
	PORT_SET(port, state, IBV_PORT_DOWN);
	PORT_SET(port, phys_state, PHYS_POLLING);
	PORT_SET(port, link_down_default, PHYS_POLLING);
	PORT_SET(port, width_supported, WIDTH_1X | WIDTH_4X);
	PORT_SET(port, width_enabled, WIDTH_1X | WIDTH_4X);
	PORT_SET(port, width_active, WIDTH_4X);
	PORT_SET(port, speed_supported, SPEEDS_UP_TO_QDR);
	PORT_SET(port, speed_enabled, SPEEDS_UP_TO_QDR);
	PORT_SET(port, speed_active, SPEED_QDR);
	PORT_SET(port, ext_speed_supported, EXT_SPEEDS_UP_TO_EDR);
	PORT_SET(port, ext_speed_enabled, EXT_SPEEDS_UP_TO_EDR);
	PORT_SET(port, ext_speed_active, EXT_SPEED_EDR);
	PORT_SET(port, mtu_cap, IBV_MTU_4096);
	PORT_SET(port, neighbor_mtu, IBV_MTU_4096);
	PORT_SET(port, vl_cap, ONE_DATA_VL);
	PORT_SET(port, operational_vls, ONE_DATA_VL);
	PORT_SET(port, guid_cap, GUIDS);
	PORT_SET(port, response_time, RESPONSE_TIME);
}

void port_set_state(struct port *port, enum ibv_port_state state)
{
	if (PORT_GET(port, state) == state)
		return;
	PORT_SET(port, state, state);
	if (state == IBV_PORT_DOWN)
		eq_post_port(port, PORT_EVENT_DOWN);
	else if (state == IBV_PORT_INIT)
		eq_post_port(port, PORT_EVENT_INITIALIZED);
	else if (state == IBV_PORT_ACTIVE)
		eq_post_port(port, PORT_EVENT_ACTIVE);
}

static void set_link(struct port *port, bool up)
{
	struct port *ends[] = { port, port->peer };

	if (up == (PORT_GET(port, state) != IBV_PORT_DOWN))
		return;
	for (int i = 0; i < ARRAY_SIZE(ends); i++) {
		PORT_SET(ends[i], phys_state, up ? PHYS_LINK_UP : PHYS_POLLING);
		port_set_state(ends[i], up ? IBV_PORT_INIT : IBV_PORT_DOWN);
		ends[i]->times_down += !up;
	}
	switch_port_changed();
}

void port_link_down(struct port *port)
{
	set_link(port, false);
}

/* A link trains at once when it has a cable and both of its ends want it. */
void port_link_update(struct port *port)
{
	struct hca *hca = port->hca ?: port->peer->hca;

	set_link(port, hca->controls[CONTROL_CABLE] && port->enabled && port->peer->enabled);
}

bool port_has_lid(const struct port *port, u16 lid)
{
	return lid && !((lid ^ PORT_GET(port, lid)) >> PORT_GET(port, lmc));
}

u16 port_pkey(const struct port *port, unsigned int index)
{
	return be16_to_cpu(port->pkeys[index % PKEYS]);
}

void port_fill_grh(const struct port *port, struct headers *headers, unsigned int gid_index,
		   u32 class_and_flow, u8 hop_limit, const u8 *dgid)
{
	struct ibv_grh *grh = &headers->grh;

	headers->has_grh = true;
	grh->version_tclass_flow = cpu_to_be32(GRH_VERSION << 28 | class_and_flow);
	grh->next_hdr = GRH_NEXT_HEADER;
	grh->hop_limit = hop_limit;
	grh->sgid.global.subnet_prefix = cpu_to_be64(PORT_GET(port, gid_prefix));
	grh->sgid.global.interface_id = port->guids[gid_index % GUIDS];
	memcpy(&grh->dgid, dgid, sizeof(grh->dgid));
}
