/* SPDX-License-Identifier: GPL-2.0 */
/* Packets, ports, cables and the switch. */
#ifndef CONNECTX_FABRIC_H
#define CONNECTX_FABRIC_H

#include "clock.h"

#include <infiniband/umad_sm.h>

#define MAX_ADAPTERS		24
#define MAX_MTU			4096
#define PKEYS			128
#define GUIDS			8
#define FIRST_MULTICAST_LID	0xc000
#define PERMISSIVE_LID		0xffff
#define MULTICAST_QPN		0xffffff
#define GUID_BASE		0x0200000000c0f000ULL

/* The attributes of subnet management, in the notation of mlx5_ifc.h */
struct mlx5_ifc_smp_port_info_bits {
	u8 m_key[64], gid_prefix[64], lid[16], sm_lid[16], capabilities[32];
	u8 diag_code[16], m_key_lease[16];
	u8 local_port[8], width_enabled[8], width_supported[8], width_active[8];
	u8 speed_supported[4], state[4], phys_state[4], link_down_default[4];
	u8 m_key_protection[2], reserved0[3], lmc[3];
	u8 speed_active[4], speed_enabled[4];
	u8 neighbor_mtu[4], sm_sl[4], vl_cap[4], init_type[4];
	u8 vl_high_limit[8], vl_high_cap[8], vl_low_cap[8];
	u8 init_type_reply[4], mtu_cap[4], stall_count_and_lifetime[8];
	u8 operational_vls[4], enforcement[4];
	u8 m_key_violations[16], p_key_violations[16], q_key_violations[16];
	u8 guid_cap[8], reregister[1], reserved1[2], subnet_timeout[5];
	u8 reserved2[3], response_time[5], error_thresholds[8], reserved3[64];
	u8 ext_speed_active[4], ext_speed_supported[4];
	u8 reserved4[3], ext_speed_enabled[5];
};

struct mlx5_ifc_smp_node_info_bits {
	u8 base_version[8], class_version[8], node_type[8], ports[8];
	u8 system_guid[64], node_guid[64], port_guid[64];
	u8 partition_cap[16], device_id[16], revision[32];
	u8 local_port[8], vendor_id[24];
};

struct mlx5_ifc_smp_switch_info_bits {
	u8 linear_cap[16], random_cap[16], multicast_cap[16], linear_top[16];
	u8 default_ports[24], lifetime[5], port_state_change[1], reserved[2];
};

struct mlx5_ifc_smp_notice_bits {
	u8 generic[1], type[7], producer[24], trap[16], issuer_lid[16];
	u8 toggle_and_count[16], switch_lid[16];
	u8 lid[16], other_changes[16], capabilities[32];
};

enum phys_state { PHYS_POLLING = 2, PHYS_DISABLED, PHYS_LINK_UP = 5 };

enum packet_type {
	UD_SEND,
	RC_SEND,
	RC_ACK,
	RC_NAK_RNR,
	RC_NAK_SEQUENCE,
	RC_NAK_INVALID_REQUEST,
	RC_NAK_OPERATION_ERROR,
};

struct headers {
	enum packet_type type;
	u16 slid, dlid, pkey;
	u8 sl, rnr_timer;
	u32 sqpn, dqpn, qkey, psn;
	__be32 immediate;
	bool first, last, ack_request, solicited, has_immediate, has_grh;
	struct ibv_grh grh;
};

struct packet {
	struct timeout arrival;
	struct port *ingress;	/* where it arrives next, or entered the switch */
	int64_t tail_due;	/* when its last byte reaches the switch */
	u32 blocked_qpn;	/* the sender, if it wants no multicast loopback */
	struct headers h;
	size_t len;
	u8 payload[] QEMU_ALIGNED(8);
};

struct traffic {
	u64 packets, bytes;
};

struct port {
	struct hca *hca;	/* NULL on the switch */
	struct port *peer;
	u8 number;
	bool enabled;
	u8 info[BYTES(smp_port_info)];
	__be16 pkeys[PKEYS];
	__be64 guids[GUIDS];

	GQueue queue;		/* packets that are ready for the wire */
	struct timeout busy;	/* until the current one has left */
	size_t buffered;	/* bytes from this port that wait in the switch */
	struct traffic sent[2], received[2];	/* unicast and multicast */
	unsigned int times_down;
};

#define PORT_GET(port, f)	GET(smp_port_info, (port)->info, f)
#define PORT_SET(port, f, v)	SET(smp_port_info, (port)->info, f, v)

#define UNICAST_LIDS		FIRST_MULTICAST_LID
#define MULTICAST_LIDS		0x3f00
#define PORTS_PER_MASK		16

struct ib_switch {
	unsigned int num_ports;
	struct port ports[MAX_ADAPTERS + 1];
	u8 info[UMAD_LEN_SMP_DATA];
	u8 linear[UNICAST_LIDS];
	__be16 multicast[MAX_ADAPTERS / PORTS_PER_MASK + 1][MULTICAST_LIDS];
};

extern struct ib_switch the_switch;

static inline bool is_multicast(const struct packet *packet)
{
	return packet->h.dlid >= FIRST_MULTICAST_LID && packet->h.dlid != PERMISSIVE_LID;
}

static inline bool is_smp(const struct packet *packet)
{
	return packet->h.type == UD_SEND && !packet->h.dqpn;
}

/* wire.c */
struct packet *packet_new(const struct headers *headers, size_t len);
struct packet *packet_clone(const struct packet *packet);
void wire_send(struct port *port, struct packet *packet);
void wire_kick(struct port *port);

/* port.c */
void port_reset(struct port *port, u64 guid);
void port_set_state(struct port *port, enum ibv_port_state state);
void port_link_down(struct port *port);
void port_link_update(struct port *port);
bool port_has_lid(const struct port *port, u16 lid);
u16 port_pkey(const struct port *port, unsigned int index);
void port_fill_grh(const struct port *port, struct headers *headers, unsigned int gid_index,
		   u32 class_and_flow, u8 hop_limit, const u8 *dgid);

/* switch.c */
bool switch_connect(struct port *port);
void switch_forward(struct packet *packet);
void switch_port_changed(void);

/* sma.c */
void sma_answer(struct port *ingress, struct umad_smp *smp);
bool sma_receive(struct port *ingress, struct packet *packet);
struct packet *sma_trap(struct port *port, u16 number);

#endif
