// SPDX-License-Identifier: GPL-2.0
/*
 * The subnet management agent of every node. An attribute's handler applies a
 * Set, then overwrites the request's data with what now holds. It returns
 * false for a bad value or modifier.
 */
#include <linux/bitfield.h>
#include <rdma/ib_mad.h>

#include "fabric.h"

#define LOW_NIBBLE		GENMASK(3, 0)
#define HIGH_NIBBLE		GENMASK(7, 4)
#define PORT_LMC		GENMASK(2, 0)
#define PORT_SUBNET_TIMEOUT	GENMASK(4, 0)
#define PORT_REREGISTER		BIT(7)
#define PORT_NUMBER_MODIFIER	GENMASK(7, 0)
#define SWITCH_LIFETIME		GENMASK(7, 3)
#define SWITCH_PORT_CHANGED	BIT(2)
#define MFT_BLOCK		GENMASK(8, 0)
#define MFT_POSITION		GENMASK(31, 28)
#define WORDS_PER_BLOCK		(IB_SMP_DATA_SIZE / sizeof(__be16))
#define NOTICE_GENERIC		BIT(7)
#define NOTICE_URGENT		1
#define NOTICE_INFORMATIONAL	4
#define TRAP_LINK_CHANGE	cpu_to_be16(128)

struct switch_info {
	__be16 lft_capacity;
	__be16 random_capacity;
	__be16 mft_capacity;
	__be16 lft_top;
	u8 default_ports[3];
	u8 lifetime_changed;
};

struct notice {
	u8 type;
	u8 producer[3];
	__be16 trap;
	__be16 issuer_lid;
	__be16 toggle_count;
	union {
		__be16 switch_lid;
		struct {
			__be16 reserved;
			__be16 lid;
			__be16 other_changes;
			__be32 mask;
		} __packed capabilities;
	};
} __packed;

struct request {
	struct softib_port *ingress;
	void *data;
	u32 modifier;
	bool set;
};

/* The port that has the LID, GUID and P_Keys: on a switch, port 0. */
static struct softib_port *end_port(const struct request *req)
{
	return req->ingress->hca ? req->ingress : &softib_switch.ports[0];
}

static bool node_description(const struct request *req)
{
	struct softib_hca *hca = req->ingress->hca;

	strscpy_pad(req->data, hca ? hca->name : "softib switch", IB_SMP_DATA_SIZE);
	return true;
}

static bool node_info(const struct request *req)
{
	struct softib_port *port = end_port(req);
	struct softib_hca *hca = port->hca;
	struct ib_node_info info = {
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = hca ? RDMA_NODE_IB_CA : RDMA_NODE_IB_SWITCH,
		.num_ports = hca ? softib_config.ports : softib_switch.num_ports,
		.sys_guid = hca ? hca->guid : port->guid,
		.node_guid = hca ? hca->guid : port->guid,
		.port_guid = port->guid,
		.partition_cap = cpu_to_be16(softib_config.limits.pkeys),
		.local_port_num = req->ingress->num,
		.vendor_id = { SOFTIB_VENDOR_ID >> 16, SOFTIB_VENDOR_ID >> 8 & 0xff,
			       SOFTIB_VENDOR_ID & 0xff },
	};

	memcpy_and_pad(req->data, IB_SMP_DATA_SIZE, &info, sizeof(info), 0);
	return true;
}

static bool guid_info(const struct request *req)
{
	struct softib_port *port = end_port(req);
	__be64 *guids = req->data;

	if (req->modifier)
		return false;
	if (req->set && port->info.guid_cap > 1 && guids[1] != port->alias_guid) {
		WRITE_ONCE(port->alias_guid, guids[1]);
		softib_port_event(port, IB_EVENT_GID_CHANGE);
	}
	memset(guids, 0, IB_SMP_DATA_SIZE);
	guids[0] = port->guid;
	guids[1] = port->alias_guid;
	return true;
}

static void port_set_addresses(struct softib_port *port,
			       const struct ib_port_info *new)
{
	u8 lmc = FIELD_GET(PORT_LMC, new->mkeyprot_resv_lmc);
	u8 sm_sl = FIELD_GET(LOW_NIBBLE, new->neighbormtu_mastersmsl);
	struct ib_port_info *info = &port->info;
	u16 lid = be16_to_cpu(new->lid);

	info->clientrereg_resv_subnetto = new->clientrereg_resv_subnetto &
					  PORT_SUBNET_TIMEOUT;
	if (info->gid_prefix != new->gid_prefix) {
		WRITE_ONCE(info->gid_prefix, new->gid_prefix);
		softib_port_event(port, IB_EVENT_GID_CHANGE);
	}
	if (port->lid != lid || port->lmc != lmc) {
		WRITE_ONCE(port->lid, lid);
		WRITE_ONCE(port->lmc, lmc);
		softib_port_event(port, IB_EVENT_LID_CHANGE);
	}
	if (info->sm_lid != new->sm_lid || info->neighbormtu_mastersmsl != sm_sl) {
		info->sm_lid = new->sm_lid;
		info->neighbormtu_mastersmsl = sm_sl;
		softib_port_event(port, IB_EVENT_SM_CHANGE);
	}
	if (new->clientrereg_resv_subnetto & PORT_REREGISTER)
		softib_port_event(port, IB_EVENT_CLIENT_REREGISTER);
}

static bool port_set_link(struct softib_port *port, const struct ib_port_info *new)
{
	u8 phys = FIELD_GET(HIGH_NIBBLE, new->portphysstate_linkdown);
	u8 state = FIELD_GET(LOW_NIBBLE, new->linkspeed_portstate);
	u8 mtu = FIELD_GET(HIGH_NIBBLE, new->neighbormtu_mastersmsl);

	if (mtu > IB_MTU_4096 || phys > IB_PORT_PHYS_STATE_DISABLED)
		return false;
	if (mtu)
		softib_port_set_mtu(port, mtu);
	if (phys)
		port->disabled = phys == IB_PORT_PHYS_STATE_DISABLED;

	if (phys || state == IB_PORT_DOWN) {
		softib_link_drop(port);
		softib_link_train(port);
	} else if (state != IB_PORT_NOP) {
		if ((state != IB_PORT_ARMED && state != IB_PORT_ACTIVE) ||
		    (port->state != state - 1 && port->state != state))
			return false;
		softib_port_set_state(port, state);
	}
	return true;
}

static bool port_set(struct softib_port *port, const struct ib_port_info *new)
{
	struct ib_port_info *info = &port->info;

	if (port->hca || !port->num) {
		if (be16_to_cpu(new->lid) >= SOFTIB_UNICAST_LIDS ||
		    be16_to_cpu(new->sm_lid) >= SOFTIB_UNICAST_LIDS)
			return false;
		port_set_addresses(port, new);
	}
	/* These change nothing here, but an SM repeats them until they stick. */
	info->mkey = new->mkey;
	info->mkey_lease_period = new->mkey_lease_period;
	info->vl_high_limit = new->vl_high_limit;
	info->vlstallcnt_hoqlife = new->vlstallcnt_hoqlife;
	info->localphyerrors_overrunerrors = new->localphyerrors_overrunerrors;
	return !port->peer || port_set_link(port, new);
}

static __be16 violations(const struct softib_port *port, enum softib_counter counter)
{
	return cpu_to_be16(min_t(u64, softib_port_counter(port, counter), U16_MAX));
}

static void port_get(const struct softib_port *port, struct ib_port_info *info)
{
	*info = port->info;
	info->lid = cpu_to_be16(port->lid);
	info->mkeyprot_resv_lmc = port->lmc;
	info->linkspeed_portstate |= port->state;
	info->portphysstate_linkdown = softib_port_phys_state(port) << 4 |
				       IB_PORT_PHYS_STATE_POLLING;
	info->neighbormtu_mastersmsl |= ib_mtu_int_to_enum(port->mtu) << 4;
	if (port->hca) {
		info->pkey_violations = violations(port, SOFTIB_RX_BAD_PKEY);
		info->qkey_violations = violations(port, SOFTIB_RX_BAD_QKEY);
	}
}

static bool port_info(const struct request *req)
{
	u32 num = FIELD_GET(PORT_NUMBER_MODIFIER, req->modifier);
	struct softib_hca *hca = req->ingress->hca;
	struct softib_port *port;
	struct ib_port_info info;
	bool valid = true;

	if (num > (hca ? softib_config.ports : softib_switch.num_ports))
		return false;
	if (hca)
		port = num ? &hca->ports[num - 1] : req->ingress;
	else
		port = &softib_switch.ports[num];

	if (req->set) {
		memcpy(&info, req->data, sizeof(info));
		valid = port_set(port, &info);
	}
	port_get(port, &info);
	info.local_port_num = req->ingress->num;
	memcpy_and_pad(req->data, IB_SMP_DATA_SIZE, &info, sizeof(info), 0);
	return valid;
}

/* Handles a block that has @count 16-bit words. Returns whether any changed. */
static bool word_block(const struct request *req, u16 *table, unsigned int count)
{
	__be16 *words = req->data;
	bool changed = false;

	for (unsigned int i = 0; i < WORDS_PER_BLOCK; i++) {
		if (req->set && i < count && table[i] != be16_to_cpu(words[i])) {
			WRITE_ONCE(table[i], be16_to_cpu(words[i]));
			changed = true;
		}
		words[i] = i < count ? cpu_to_be16(table[i]) : 0;
	}
	return changed;
}

static bool pkey_table(const struct request *req)
{
	struct softib_port *port = end_port(req);
	u32 first = lower_16_bits(req->modifier) * WORDS_PER_BLOCK;

	/* The switch enforces no partitions, so its outer ports have no table. */
	if (first >= softib_config.limits.pkeys ||
	    (!port->hca && upper_16_bits(req->modifier)))
		return false;
	if (word_block(req, &port->pkeys[first], softib_config.limits.pkeys - first))
		softib_port_event(port, IB_EVENT_PKEY_CHANGE);
	return true;
}

static bool switch_info(const struct request *req)
{
	struct softib_switch *sw = &softib_switch;
	struct switch_info *info = req->data;

	if (req->set) {
		if (be16_to_cpu(info->lft_top) >= SOFTIB_UNICAST_LIDS)
			return false;
		WRITE_ONCE(sw->lft_top, be16_to_cpu(info->lft_top));
		sw->lifetime = info->lifetime_changed & SWITCH_LIFETIME;
		if (info->lifetime_changed & SWITCH_PORT_CHANGED)
			sw->port_changed = false;
	}
	memset(req->data, 0, IB_SMP_DATA_SIZE);
	info->lft_capacity = cpu_to_be16(SOFTIB_UNICAST_LIDS);
	info->mft_capacity = cpu_to_be16(SOFTIB_MULTICAST_LIDS);
	info->lft_top = cpu_to_be16(sw->lft_top);
	info->lifetime_changed = sw->lifetime |
				 FIELD_PREP(SWITCH_PORT_CHANGED, sw->port_changed);
	return true;
}

static bool linear_table(const struct request *req)
{
	u8 *ports = req->data;
	u8 *block;

	if (req->modifier >= SOFTIB_UNICAST_LIDS / IB_SMP_DATA_SIZE)
		return false;
	block = &softib_switch.lft[req->modifier * IB_SMP_DATA_SIZE];
	for (int i = 0; req->set && i < IB_SMP_DATA_SIZE; i++)
		WRITE_ONCE(block[i], ports[i]);
	memcpy(ports, block, IB_SMP_DATA_SIZE);
	return true;
}

static bool multicast_table(const struct request *req)
{
	u32 first = FIELD_GET(MFT_BLOCK, req->modifier) * WORDS_PER_BLOCK;
	u32 position = FIELD_GET(MFT_POSITION, req->modifier);

	if (first >= SOFTIB_MULTICAST_LIDS ||
	    position > softib_switch.num_ports / SOFTIB_MFT_MASK_BITS)
		return false;
	word_block(req, softib_mft_mask(position, first), WORDS_PER_BLOCK);
	return true;
}

static const struct sma_attribute {
	__be16 id;
	bool (*handle)(const struct request *req);
	bool settable;
	bool switch_only;
} attributes[] = {
	{ IB_SMP_ATTR_NODE_DESC, node_description },
	{ IB_SMP_ATTR_NODE_INFO, node_info },
	{ IB_SMP_ATTR_GUID_INFO, guid_info, true },
	{ IB_SMP_ATTR_PORT_INFO, port_info, true },
	{ IB_SMP_ATTR_PKEY_TABLE, pkey_table, true },
	{ IB_SMP_ATTR_SWITCH_INFO, switch_info, true, true },
	{ IB_SMP_ATTR_LINEAR_FORWARD_TABLE, linear_table, true, true },
	{ IB_SMP_ATTR_MCAST_FORWARD_TABLE, multicast_table, true, true },
};

static u16 serve(struct softib_port *ingress, struct ib_smp *smp)
{
	struct request req = {
		.ingress = ingress,
		.data = smp->data,
		.modifier = be32_to_cpu(smp->attr_mod),
		.set = smp->method == IB_MGMT_METHOD_SET,
	};

	if (smp->base_version != IB_MGMT_BASE_VERSION || smp->class_version != 1)
		return IB_MGMT_MAD_STATUS_BAD_VERSION;
	for (int i = 0; i < ARRAY_SIZE(attributes); i++) {
		const struct sma_attribute *attr = &attributes[i];

		if (attr->id != smp->attr_id || (req.set && !attr->settable) ||
		    (ingress->hca && attr->switch_only))
			continue;
		return attr->handle(&req) ? 0 : IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	}
	return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
}

/* Turns a Get or a Set into its response. Returns false for other methods. */
bool softib_sma_answer(struct softib_port *ingress, struct ib_smp *smp)
{
	unsigned long flags;

	if (smp->method != IB_MGMT_METHOD_GET && smp->method != IB_MGMT_METHOD_SET)
		return false;

	spin_lock_irqsave(&softib_fabric_lock, flags);
	smp->status = cpu_to_be16(serve(ingress, smp));
	spin_unlock_irqrestore(&softib_fabric_lock, flags);

	smp->method = IB_MGMT_METHOD_GET_RESP;
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		smp->status |= IB_SMP_DIRECTION;
	return true;
}

/* A trap is sent once. If it is lost, the SM's next sweep finds the change. */
static void send_trap(struct softib_port *port, struct notice *notice)
{
	static u64 transactions;
	struct ib_smp smp = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = IB_MGMT_METHOD_TRAP,
		.tid = cpu_to_be64(++transactions),
		.attr_id = IB_SMP_ATTR_NOTICE,
	};
	u16 sm_lid = be16_to_cpu(port->info.sm_lid);

	lockdep_assert_held(&softib_fabric_lock);
	notice->type |= NOTICE_GENERIC;
	notice->producer[2] = port->hca ? RDMA_NODE_IB_CA : RDMA_NODE_IB_SWITCH;
	notice->issuer_lid = cpu_to_be16(port->lid);
	memcpy(smp.data, notice, sizeof(*notice));
	if (sm_lid)
		softib_send_smp(port, sm_lid, &smp);
}

void softib_sma_trap_link_change(void)
{
	struct softib_port *port = &softib_switch.ports[0];
	struct notice notice = {
		.type = NOTICE_URGENT,
		.trap = TRAP_LINK_CHANGE,
		.switch_lid = cpu_to_be16(port->lid),
	};

	send_trap(port, &notice);
}

void softib_sma_trap_capabilities(struct softib_port *port)
{
	struct notice notice = {
		.type = NOTICE_INFORMATIONAL,
		.trap = IB_NOTICE_TRAP_CAP_MASK_CHG,
		.capabilities.lid = cpu_to_be16(port->lid),
		.capabilities.mask = port->info.cap_mask,
	};

	send_trap(port, &notice);
}
