// SPDX-License-Identifier: GPL-2.0
/*
 * The subnet management agent of the adapters and of the switch. An attribute's
 * handler applies a Set, then overwrites the request's data with what now
 * holds. It returns false for a bad value or modifier.
 */
#include "hca.h"
#include "qemu/cutils.h"

#define BLOCK_SIZE		UMAD_LEN_SMP_DATA
#define NOTICE_URGENT		1
#define NOTICE_INFORMATIONAL	4

struct request {
	struct port *ingress;
	struct port *end_port;	/* has the LID and the GUID; port 0 of the switch */
	u8 *data;
	u32 modifier;
	bool set;
};

static enum ibv_node_type node_type(const struct port *port)
{
	return port->hca ? IBV_NODE_CA : IBV_NODE_SWITCH;
}

static bool node_description(const struct request *req)
{
	struct hca *hca = req->ingress->hca;

	strpadcpy((char *)req->data, BLOCK_SIZE, hca ? hca->description : "emulated switch", 0);
	return true;
}

static bool node_info(const struct request *req)
{
	u64 guid = be64_to_cpu(req->end_port->guids[0]);
	struct hca *hca = req->ingress->hca;
	u8 *info = memset(req->data, 0, BLOCK_SIZE);

	SET(smp_node_info, info, base_version, UMAD_BASE_VERSION);
	SET(smp_node_info, info, class_version, 1);
	SET(smp_node_info, info, node_type, node_type(req->ingress));
	SET(smp_node_info, info, ports, hca ? 1 : the_switch.num_ports);
	SET(smp_node_info, info, system_guid, guid);
	SET(smp_node_info, info, node_guid, guid);
	SET(smp_node_info, info, port_guid, guid);
	SET(smp_node_info, info, partition_cap, PKEYS);
	SET(smp_node_info, info, device_id, hca ? DEVICE_ID : 0);
	SET(smp_node_info, info, vendor_id, hca ? VENDOR_OUI : 0);
	SET(smp_node_info, info, local_port, req->ingress->number);
	return true;
}

/* Takes a field from the request, and says whether that changed it. */
static bool take(struct port *port, const u8 *new, struct field field)
{
	bool changed = field_get(port->info, field) != field_get(new, field);

	field_copy(port->info, new, field);
	return changed;
}

#define TAKE(port, new, f)	take(port, new, FIELD_OF(smp_port_info, f))

static void set_addresses(struct port *port, const u8 *new)
{
	bool new_lid = TAKE(port, new, lid);

	TAKE(port, new, sm_lid);
	TAKE(port, new, sm_sl);
	TAKE(port, new, subnet_timeout);
	if (TAKE(port, new, lmc) || new_lid)
		eq_post_port(port, PORT_EVENT_LID);
	if (TAKE(port, new, gid_prefix))
		eq_post_port(port, PORT_EVENT_GUID);
	if (GET(smp_port_info, new, reregister))
		eq_post_port(port, PORT_EVENT_REREGISTER);
}

static bool set_link(struct port *port, const u8 *new)
{
	unsigned int phys = GET(smp_port_info, new, phys_state);
	unsigned int state = GET(smp_port_info, new, state);
	unsigned int mtu = GET(smp_port_info, new, neighbor_mtu);
	unsigned int old = PORT_GET(port, state);

	if (mtu > IBV_MTU_4096 || phys > PHYS_DISABLED)
		return false;
	if (mtu)
		PORT_SET(port, neighbor_mtu, mtu);
	if (phys)
		port->enabled = phys != PHYS_DISABLED;

	if (phys || state == IBV_PORT_DOWN) {
		port_link_down(port);
		port_link_update(port);
		if (!port->enabled)
			PORT_SET(port, phys_state, PHYS_DISABLED);
	} else if (state != IBV_PORT_NOP) {
		if (state < IBV_PORT_ARMED || state > IBV_PORT_ACTIVE ||
		    (old != state && old != state - 1))
			return false;
		port_set_state(port, state);
	}
	return true;
}

static bool port_info(const struct request *req)
{
	struct hca *hca = req->ingress->hca;
	u8 number = req->modifier;
	struct port *port;
	bool valid = true;

	if (number > (hca ? 1 : the_switch.num_ports))
		return false;
	port = hca ? &hca->port : &the_switch.ports[number];
	if (req->set) {
		if (port == req->end_port)
			set_addresses(port, req->data);
		/* These change nothing here, but an SM repeats them until they stick. */
		TAKE(port, req->data, m_key);
		TAKE(port, req->data, m_key_lease);
		TAKE(port, req->data, vl_high_limit);
		TAKE(port, req->data, stall_count_and_lifetime);
		TAKE(port, req->data, error_thresholds);
		valid = !port->peer || set_link(port, req->data);
	}
	memcpy(req->data, port->info, BLOCK_SIZE);
	SET(smp_port_info, req->data, local_port, req->ingress->number);
	if (hca) {
		SET(smp_port_info, req->data, p_key_violations,
		    MIN(hca->controls[COUNT_BAD_PKEY], UINT16_MAX));
		SET(smp_port_info, req->data, q_key_violations,
		    MIN(hca->controls[COUNT_BAD_QKEY], UINT16_MAX));
	}
	return valid;
}

static bool table_block(const struct request *req, void *table, size_t size, u32 block)
{
	if (block >= size / BLOCK_SIZE)
		return false;
	if (req->set)
		memcpy(table + block * BLOCK_SIZE, req->data, BLOCK_SIZE);
	memcpy(req->data, table + block * BLOCK_SIZE, BLOCK_SIZE);
	return true;
}

static bool guid_info(const struct request *req)
{
	struct port *port = req->end_port;

	return table_block(req, port->guids, sizeof(port->guids), req->modifier);
}

/* The switch enforces no partitions, so only its port 0 has a table. */
static bool pkey_table(const struct request *req)
{
	struct port *port = req->end_port;
	__be16 old[PKEYS];

	memcpy(old, port->pkeys, sizeof(old));
	if (!table_block(req, port->pkeys, sizeof(old),
			 port->hca ? (u16)req->modifier : req->modifier))
		return false;
	if (memcmp(old, port->pkeys, sizeof(old)))
		eq_post_port(port, PORT_EVENT_PKEY);
	return true;
}

/* OpenSM asks every Mellanox adapter for this, to learn of FDR10. */
static bool vendor_port_info(const struct request *req)
{
	memset(req->data, 0, BLOCK_SIZE);
	return true;
}

static bool switch_info(const struct request *req)
{
	u8 *info = the_switch.info;

	if (req->set) {
		if (GET(smp_switch_info, req->data, linear_top) >= UNICAST_LIDS)
			return false;
		COPY(smp_switch_info, info, req->data, linear_top);
		COPY(smp_switch_info, info, req->data, lifetime);
		if (GET(smp_switch_info, req->data, port_state_change))
			SET(smp_switch_info, info, port_state_change, 0);
	}
	memcpy(req->data, info, BLOCK_SIZE);
	return true;
}

static bool linear_table(const struct request *req)
{
	return table_block(req, the_switch.linear, sizeof(the_switch.linear), req->modifier);
}

static bool multicast_table(const struct request *req)
{
	unsigned int position = extract32(req->modifier, 28, 4);

	return position < ARRAY_SIZE(the_switch.multicast) &&
	       table_block(req, the_switch.multicast[position], sizeof(the_switch.multicast[0]),
			   extract32(req->modifier, 0, 9));
}

static const struct attribute {
	u16 id;
	bool (*handle)(const struct request *req);
	bool settable;
	bool switch_only;
} attributes[] = {
	{ UMAD_SM_ATTR_NODE_DESC, node_description },
	{ UMAD_SM_ATTR_NODE_INFO, node_info },
	{ UMAD_SM_ATTR_GUID_INFO, guid_info },
	{ UMAD_SM_ATTR_PORT_INFO, port_info, true },
	{ UMAD_SM_ATTR_PKEY_TABLE, pkey_table, true },
	{ UMAD_SM_ATTR_MLNX_EXT_PORT_INFO, vendor_port_info },
	{ UMAD_SM_ATTR_SWITCH_INFO, switch_info, true, true },
	{ UMAD_SM_ATTR_LINEAR_FT, linear_table, true, true },
	{ UMAD_SM_ATTR_MCAST_FT, multicast_table, true, true },
};

static bool is_subnet_class(const struct umad_smp *smp)
{
	return smp->mgmt_class == UMAD_CLASS_SUBN_LID_ROUTED ||
	       smp->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
}

static u16 serve(struct port *ingress, struct umad_smp *smp)
{
	struct request req = {
		.ingress = ingress,
		.end_port = ingress->hca ? ingress : &the_switch.ports[0],
		.data = smp->data,
		.modifier = be32_to_cpu(smp->attr_mod),
		.set = smp->method == UMAD_METHOD_SET,
	};

	if (!is_subnet_class(smp) || smp->base_version != UMAD_BASE_VERSION ||
	    smp->class_version != 1)
		return UMAD_STATUS_BAD_VERSION;
	for (int i = 0; i < ARRAY_SIZE(attributes); i++) {
		const struct attribute *attr = &attributes[i];

		if (attr->id != be16_to_cpu(smp->attr_id) || (req.set && !attr->settable) ||
		    (ingress->hca && attr->switch_only))
			continue;
		return attr->handle(&req) ? UMAD_STATUS_SUCCESS : UMAD_STATUS_INVALID_ATTR_VALUE;
	}
	return UMAD_STATUS_ATTR_NOT_SUPPORTED;
}

/* Turns a Get or a Set into its response. */
void sma_answer(struct port *ingress, struct umad_smp *smp)
{
	u16 status = serve(ingress, smp);

	if (smp->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		status |= UMAD_SMP_DIRECTION;
	smp->status = cpu_to_be16(status);
	smp->method = UMAD_METHOD_GET_RESP;
}

/* Turns a packet into its response. Returns false if it is not the agent's to answer. */
bool sma_receive(struct port *ingress, struct packet *packet)
{
	struct umad_smp *smp = (struct umad_smp *)packet->payload;
	u16 requester = packet->h.slid;

	if (packet->len != sizeof(*smp) || !is_subnet_class(smp) ||
	    (smp->method != UMAD_METHOD_GET && smp->method != UMAD_METHOD_SET) ||
	    (ingress->hca && be16_to_cpu(smp->attr_id) == UMAD_SM_ATTR_SM_INFO))
		return false;
	if (smp->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE) {
		if (smp->hop_ptr != smp->hop_cnt || smp->hop_ptr >= UMAD_SMP_MAX_HOPS)
			return false;
		smp->return_path[smp->hop_ptr] = ingress->number;
		requester = PERMISSIVE_LID;
	}
	sma_answer(ingress, smp);
	packet->h.slid = packet->h.dlid;
	packet->h.dlid = requester;
	return true;
}

/* A trap is sent once; the SM's next sweep makes up for a lost one. NULL without an SM. */
struct packet *sma_trap(struct port *port, u16 number)
{
	struct headers headers = { .slid = PORT_GET(port, lid), .dlid = PORT_GET(port, sm_lid) };
	static u64 transactions;
	struct packet *packet;
	struct umad_smp *smp;

	if (!headers.dlid)
		return NULL;
	packet = packet_new(&headers, sizeof(*smp));
	packet->ingress = port;
	smp = (struct umad_smp *)packet->payload;
	*smp = (struct umad_smp){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = UMAD_METHOD_TRAP,
		.tid = cpu_to_be64(++transactions),
		.attr_id = cpu_to_be16(UMAD_ATTR_NOTICE),
	};
	SET(smp_notice, smp->data, generic, 1);
	SET(smp_notice, smp->data, producer, node_type(port));
	SET(smp_notice, smp->data, trap, number);
	SET(smp_notice, smp->data, issuer_lid, headers.slid);
	if (number == UMAD_SM_LINK_STATE_CHANGED_TRAP) {
		SET(smp_notice, smp->data, type, NOTICE_URGENT);
		SET(smp_notice, smp->data, switch_lid, headers.slid);
	} else {
		SET(smp_notice, smp->data, type, NOTICE_INFORMATIONAL);
		SET(smp_notice, smp->data, lid, headers.slid);
		SET(smp_notice, smp->data, capabilities, PORT_GET(port, capabilities));
	}
	return packet;
}
