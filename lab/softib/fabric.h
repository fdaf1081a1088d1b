/* SPDX-License-Identifier: GPL-2.0 */
/* The hardware: HCAs, their ports and the switch that joins them. */
#ifndef SOFTIB_FABRIC_H
#define SOFTIB_FABRIC_H

#include <linux/hashtable.h>
#include <linux/random.h>
#include <linux/xarray.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#define SOFTIB_MAX_PORTS	254
#define SOFTIB_VFS		2
#define SOFTIB_MAX_PKEYS	128
#define SOFTIB_OPA_MTU		10240
#define SOFTIB_VENDOR_ID	0x001405
#define SOFTIB_UNICAST_LIDS	0xc000
#define SOFTIB_MULTICAST_LIDS	4096
#define SOFTIB_PERMISSIVE_LID	0xffff
#define SOFTIB_MFT_MASK_BITS	16
#define SOFTIB_PKEY_FULL	0x8000

enum softib_object {
	SOFTIB_PD,
	SOFTIB_MR,
	SOFTIB_AH,
	SOFTIB_CQ,
	SOFTIB_QP,
	SOFTIB_SRQ,
	SOFTIB_OBJECT_KINDS
};

/* What an HCA reports, and therefore what it enforces. */
struct softib_limits {
	u32 objects[SOFTIB_OBJECT_KINDS];
	u32 queue_depth;
	u32 cq_depth;
	u32 sges;
	u32 inline_bytes;
	u32 mr_pages;
	u32 groups;
	u32 qps_per_group;
	u16 pkeys;
	u8 rd_atomic;
	u8 ack_delay;
	bool moderation;
};

/* Fixed once the module has loaded. */
struct softib_config {
	struct softib_limits limits;
	unsigned int hcas;
	unsigned int ports;
	unsigned int vectors;
	unsigned int mtu;
	unsigned int num_pkeys;
	u16 pkeys[SOFTIB_MAX_PKEYS];
	bool opa;
	bool aip;
	bool lean;
	bool offload;
	bool unmanaged;
	bool dma;
	bool sriov;
};

enum softib_counter {
	SOFTIB_TX_UD,
	SOFTIB_RX_UD,
	SOFTIB_TX_RC,
	SOFTIB_RX_RC,
	SOFTIB_TX_MAD,
	SOFTIB_RX_MAD,
	SOFTIB_TX_NETDEV,
	SOFTIB_RX_NETDEV,
	SOFTIB_TX_INLINE,
	SOFTIB_TX_CSUM,
	SOFTIB_TX_LSO,
	SOFTIB_TX_NO_ROUTE,
	SOFTIB_TX_OVERSIZE,
	SOFTIB_RX_NO_QP,
	SOFTIB_RX_NO_BUFFER,
	SOFTIB_RX_BAD_PKEY,
	SOFTIB_RX_BAD_QKEY,
	SOFTIB_RX_FORCED_DROP,
	SOFTIB_RC_RNR_NAK,
	SOFTIB_RC_TIMEOUT,
	SOFTIB_COUNTERS
};

struct softib_counters {
	u64 value[SOFTIB_COUNTERS];
};

/*
 * One end of a cable. softib_fabric_lock serializes changes; the data path
 * reads single fields without it, as a packet may race with the SM anyway.
 */
struct softib_port {
	struct softib_port *peer;
	struct softib_hca *hca;		/* NULL on the switch */
	u8 num;
	enum ib_port_state state;
	u16 lid;
	u8 lmc;
	u32 mtu;			/* in bytes */
	__be64 guid;
	__be64 alias_guid;		/* from the SM, or 0 */
	bool disabled;			/* by the SM */
	struct ib_port_info info;	/* holds the rest of PortInfo */
	u16 pkeys[SOFTIB_MAX_PKEYS];

	/* Only an HCA's ports use these. */
	bool cut;
	bool frozen;
	bool hold_mads;			/* while frozen */
	u32 drop_packets;		/* per cent */
	u32 drop_mads;
	struct softib_qp __rcu *mad_qps[2];
	struct softib_counters __percpu *counters;
};

enum softib_phase {
	SOFTIB_ABSENT,
	SOFTIB_RUNNING,
	SOFTIB_LEAVING,		/* links stay up, but there are no more events */
};

struct softib_vf {
	u64 node_guid;
	u64 port_guid;
	u32 state;
};

/* An adapter outlives its RDMA device, which goes when it is unplugged. */
struct softib_hca {
	char name[IB_DEVICE_NAME_MAX];
	__be64 guid;
	struct platform_device *pdev;
	struct device *function;	/* with sriov */
	struct softib_vf vfs[SOFTIB_VFS];
	struct ib_device *ibdev;
	enum softib_phase phase;
	atomic_t objects[SOFTIB_OBJECT_KINDS];
	atomic_t violations;
	u32 fail_cq;			/* a number as in "rdma resource" */
	struct xarray qps;
	u32 next_qpn;
	u32 next_aip_qpn;
	struct xarray netdevs;		/* AIP's, by QPN */
	struct xarray mrs;
	struct mutex mcast_lock;	/* changes to the two below */
	unsigned int groups;
	DECLARE_HASHTABLE(attachments, 10);
	struct softib_port *ports;
};

struct softib_switch {
	struct softib_port *ports;	/* 0 is the switch's own */
	unsigned int num_ports;
	bool port_changed;
	u8 lifetime;
	u16 lft_top;
	u8 lft[SOFTIB_UNICAST_LIDS];
	u16 *mft;			/* see softib_mft_mask() */
};

extern struct softib_config softib_config;
extern struct softib_switch softib_switch;
extern spinlock_t softib_fabric_lock;
extern bool softib_warn;

#define softib_for_each_port(hca, port)					\
	for (unsigned int __i = 0; __i < softib_config.ports &&		\
	     ((port) = &(hca)->ports[__i]); __i++)

static inline void softib_count(struct softib_port *port,
				enum softib_counter counter)
{
	this_cpu_inc(port->counters->value[counter]);
}

/* Which of the switch's ports 16 * position and up get this multicast LID. */
static inline u16 *softib_mft_mask(unsigned int position, unsigned int entry)
{
	return &softib_switch.mft[position * SOFTIB_MULTICAST_LIDS + entry];
}

static inline bool softib_port_has_lid(const struct softib_port *port, u16 lid)
{
	return lid && !((lid ^ READ_ONCE(port->lid)) >> READ_ONCE(port->lmc));
}

static inline u16 softib_port_slid(const struct softib_port *port, u8 path_bits)
{
	return READ_ONCE(port->lid) |
	       (path_bits & (BIT(READ_ONCE(port->lmc)) - 1));
}

/* Have both ends of the port's cable come as far as @state? */
static inline bool softib_link_is(const struct softib_port *port,
				  enum ib_port_state state)
{
	return READ_ONCE(port->state) >= state &&
	       READ_ONCE(port->peer->state) >= state;
}

/* Do the debugfs switches make the port lose what is arriving? */
static inline bool softib_port_loses(struct softib_port *port, u32 percent)
{
	if (likely(!READ_ONCE(port->frozen)) &&
	    (likely(!percent) || get_random_u32() % 100 >= percent))
		return false;
	softib_count(port, SOFTIB_RX_FORCED_DROP);
	return true;
}

/* Two limited members of a partition cannot talk to each other. */
static inline bool softib_pkeys_match(u16 a, u16 b)
{
	return (a & ~SOFTIB_PKEY_FULL) && !((a ^ b) & ~SOFTIB_PKEY_FULL) &&
	       ((a | b) & SOFTIB_PKEY_FULL);
}

/* main.c */
int softib_hca_set_plugged(struct softib_hca *hca, bool plugged);

/* device.c */
int softib_device_register(struct softib_hca *hca);
void softib_device_unregister(struct softib_hca *hca);

/* debugfs.c */
void softib_debugfs_init(struct softib_hca *hcas);
void softib_debugfs_exit(void);

/* port.c */
void softib_port_reset(struct softib_port *port);
void softib_port_event(struct softib_port *port, enum ib_event_type type);
void softib_port_set_state(struct softib_port *port, enum ib_port_state state);
void softib_port_set_mtu(struct softib_port *port, enum ib_mtu mtu);
u8 softib_port_phys_state(const struct softib_port *port);
u64 softib_port_counter(const struct softib_port *port,
			enum softib_counter counter);
void softib_link_drop(struct softib_port *port);
void softib_link_train(struct softib_port *port);
void softib_port_set_cut(struct softib_port *port, bool cut);
void softib_hca_set_phase(struct softib_hca *hca, enum softib_phase phase);

/* sma.c */
bool softib_sma_answer(struct softib_port *ingress, struct ib_smp *smp);
void softib_sma_trap_link_change(void);
void softib_sma_trap_capabilities(struct softib_port *port);

/* switch.c */
int softib_switch_init(unsigned int num_ports);
void softib_switch_exit(void);
struct softib_port *softib_route(struct softib_port *from, u16 dlid,
				 enum ib_port_state state);
bool softib_switch_replicates(u16 mlid, unsigned int port_num);
void softib_send_smp(struct softib_port *from, u16 dlid, struct ib_smp *smp);

#endif
