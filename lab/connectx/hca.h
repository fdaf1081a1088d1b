/* SPDX-License-Identifier: GPL-2.0 */
/* An adapter, and the objects that its firmware makes. All runs under QEMU's big lock. */
#ifndef CONNECTX_HCA_H
#define CONNECTX_HCA_H

#include "controls.h"
#include "fabric.h"

#include "hw/pci/pci_device.h"

#define VENDOR_ID		0x15b3
#define DEVICE_ID		0x1017
#define VENDOR_OUI		0x0002c9
#define MSIX_VECTORS		64
#define UAR_SHIFT		12
#define FIRST_UAR		16
#define BAR_SIZE		(32 << 20)

/* The limits of a ConnectX-5 */
#define LOG_MAX_QP		17
#define LOG_MAX_WQ_SIZE		15
#define LOG_MAX_CQ_SIZE		22
#define LOG_MAX_RQT_SIZE	11
#define LOG_MAX_MESSAGE		30
#define LOG_MAX_LSO		18
#define MAX_SEND_WQE		1024
#define MAX_RECV_WQE		512
#define MAX_QPS_PER_GROUP	240

#define SEGMENT_SIZE		16

/* An object comes after all those that it can hold. */
enum object_kind {
	UAR, PD, XRCD, TRANSPORT_DOMAIN, Q_COUNTER, MKEY, EQ, CQ, RMP, XRC_SRQ, QP, TIS,
	SQ, RQ, RQT, TIR, FLOW_TABLE, FLOW_GROUP, OBJECT_KINDS
};

struct hca {
	PCIDevice pci;
	MemoryRegion bar;
	u32 controls[CONTROLS];
	u32 health_counter;
	GRand *loss;

	u64 command_queue;
	GQueue commands;	/* the slots that wait, oldest first */
	struct timeout command_done;
	u8 caps[BYTES(cmd_hca_cap)];
	GArray *pages;		/* that the driver gave to the firmware */
	GTree *objects[OBJECT_KINDS];
	u32 next_number[OBJECT_KINDS];

	struct port port;
	u64 guid;
	char description[UMAD_LEN_SMP_DATA];
	struct qp *special_qps[2];
	GTree *groups;	/* from an MGID to an array of its QPs */
	GQueue senders;		/* send queues that have work, in turn */
	struct send_queue *sending;
};

struct command {
	struct hca *hca;
	const u8 *in;
	u8 *out;
	size_t in_len, out_len;
	u16 opcode, modifier;
};

struct object {
	struct hca *hca;
	enum object_kind kind;
	u32 number;
	unsigned int users;
	GPtrArray *held;
	u8 *command;		/* a copy of the command that made it */
	size_t command_len;
};

struct object_ops {
	size_t size;
	enum command_status (*init)(struct object *object);
	void (*exit)(struct object *object);
};

struct ring {
	const u8 *pages;	/* their addresses, within the object's command */
	unsigned int page_shift, log_size, log_stride;
	u64 offset;
};

/* A piece of a message */
struct segment {
	const u8 *inline_data;
	u64 address;
	u32 key, len;
};

struct receive_queue {
	struct hca *hca;
	struct ring ring;
	u64 doorbell_record;
	u32 pd;
	bool linked;
	u16 taken, next_index;
};

struct receive_wqe {
	struct receive_queue *queue;
	u16 index;
	u32 filled;
	unsigned int num_segments;
	struct segment segments[MAX_RECV_WQE / SEGMENT_SIZE];
};

struct send_wqe {
	u16 index, blocks;
	u8 opcode;
	u8 syndrome;		/* why it cannot be sent */
	bool done;
	const struct mlx5_wqe_ctrl_seg *control;
	const struct mlx5_wqe_av *address;
	const struct mlx5_wqe_eth_seg *offload;
	u32 len, packets, first_psn;
	unsigned int num_segments;
	struct segment segments[MAX_SEND_WQE / SEGMENT_SIZE];
	u8 bytes[MAX_SEND_WQE] QEMU_ALIGNED(8);
};

enum send_state { SEND_STOPPED, SEND_RUNNING, SEND_FLUSHING };

struct send_queue {
	struct object *owner;
	struct qp *qp;		/* the owner, or the underlay QP of an SQ */
	struct cq *cq;
	struct ring ring;
	u64 doorbell_record;
	u32 pd, user_index;
	enum send_state state;
	u16 posted, fetched;	/* counts of 64-byte blocks */
	GQueue wqes;		/* fetched and not complete */
	GList *current;		/* the first of those with a packet to send */
	u32 next_packet;	/* of that one */
	bool has_turn;		/* is among the adapter's senders */
};

enum qp_state { QP_RESET, QP_INIT, QP_RTR, QP_RTS, QP_SQ_ERROR, QP_ERROR = 6 };
enum qp_type { QP_RC, QP_UD = 2, QP_SMI = 7, QP_GSI, QP_UMR = 12 };
enum ipoib_mode { IPOIB_NONE, IPOIB_BASIC, IPOIB_ENHANCED };

struct requester {
	u32 next_psn;		/* for the next WQE that is fetched */
	u32 unacked_psn, unsent_psn;
	unsigned int retries, rnr_retries;
	struct timeout ack_timeout, rnr_wait;
};

struct responder {
	u32 expected_psn;
	bool nak_sent, established;
	struct receive_wqe wqe;	/* of the message under way, if it has a queue */
};

struct qp {
	struct object object;
	u8 *context;
	enum qp_type type;
	enum qp_state state;
	enum ipoib_mode ipoib;
	bool reached_rts;
	struct send_queue sq;
	struct receive_queue own_rq, *rq;
	struct cq *recv_cq;
	struct timeout flush;
	struct requester requester;
	struct responder responder;
	u32 root_table;
};

#define QP_GET(qp, f)		GET(qpc, (qp)->context, f)

struct sq {
	struct object object;
	struct send_queue sq;
};

struct rq {
	struct object object;
	struct receive_queue rq;
	struct cq *cq;
	unsigned int state;
};

struct rmp {
	struct object object;
	struct receive_queue rq;
};

/* Offsets count from the IPoIB header. */
struct ip_packet {
	unsigned int version;	/* 0 if it is not IP */
	unsigned int protocol;	/* 0 unless it is TCP or UDP, and whole */
	unsigned int transport, end, address_len;
	const u8 *addresses;
};

/* pci.c */
void G_GNUC_PRINTF(2, 3) complain(struct hca *hca, const char *format, ...);
bool dma_get(struct hca *hca, u64 address, void *buffer, size_t len);
bool dma_put(struct hca *hca, u64 address, const void *buffer, size_t len);

#define refuse(hca, status, ...)	({ complain(hca, __VA_ARGS__); status; })

/* command.c */
void command_doorbell(struct hca *hca, u32 slots);
void command_finish(struct timeout *timeout);

/* firmware.c */
void firmware_reset(struct hca *hca);
enum command_status firmware_execute(struct command *cmd);

/* capabilities.c */
void caps_reset(struct hca *hca);
enum command_status caps_query(struct command *cmd);
enum command_status caps_set(struct command *cmd);

/* vport.c */
enum command_status vport_access_register(struct command *cmd);
enum command_status vport_query(struct command *cmd);
enum command_status vport_modify(struct command *cmd);
enum command_status vport_query_gid(struct command *cmd);
enum command_status vport_query_pkey(struct command *cmd);
enum command_status vport_query_counters(struct command *cmd);
enum command_status vport_query_q_counter(struct command *cmd);
enum command_status vport_process_mad(struct command *cmd);

/* object.c */
void objects_init(struct hca *hca);
void objects_destroy_all(struct hca *hca);
void objects_report_leaks(struct hca *hca);
enum command_status object_execute(struct command *cmd);
void *object_find(struct hca *hca, enum object_kind kind, u32 number);
void *object_need(struct hca *hca, enum object_kind kind, u32 number);
void *object_hold(struct object *user, enum object_kind kind, u32 number);

/* memory.c */
extern const struct object_ops mkey_ops;
bool ring_init(struct ring *ring, struct object *owner, const u8 *pages, unsigned int log_page_size,
	       unsigned int page_offset, unsigned int log_max_size);
u64 ring_address(const struct ring *ring, u32 index);
void ring_publish(struct hca *hca, const struct ring *ring, u32 index, void *entry);
u32 doorbell_record(struct hca *hca, u64 address);
u8 segments_copy(struct hca *hca, u32 pd, const struct segment *segments, unsigned int count,
		 size_t offset, void *buffer, size_t len, DMADirection direction);

/* eq.c */
extern const struct object_ops eq_ops;
struct eq *eq_for(struct hca *hca, enum event_type type);
void eq_post(struct eq *eq, struct eqe *eqe);
void eq_post_async(struct hca *hca, struct eqe *eqe);
void eq_post_port(struct port *port, enum port_event event);
void eq_doorbell(struct hca *hca, u32 value, bool arm);

/* cq.c */
extern const struct object_ops cq_ops;
enum command_status cq_modify(struct command *cmd);
void cq_post(struct cq *cq, struct cqe *cqe, unsigned int opcode, bool solicited);
void cq_doorbell(struct hca *hca, u32 number, u32 value);

/* qp.c */
extern const struct object_ops qp_ops;
enum command_status qp_modify(struct command *cmd);
enum command_status qp_query(struct command *cmd);
void qp_fail(struct qp *qp);
void qp_event(struct qp *qp, enum event_type type);
u16 qp_pkey(const struct qp *qp);
bool qp_accepts_pkey(struct qp *qp, u16 pkey);

/* wq.c */
extern const struct object_ops rmp_ops, tis_ops, sq_ops, rq_ops;
enum command_status sq_modify(struct command *cmd);
enum command_status rq_modify(struct command *cmd);

/* send.c */
void send_doorbell(struct hca *hca, u32 number);
void send_wake(struct send_queue *sq);
void send_reset(struct send_queue *sq);
void send_set_state(struct send_queue *sq, enum send_state state);
void send_retire(struct send_queue *sq);
struct packet *send_next_packet(struct hca *hca);
void send_packet_left(struct hca *hca);

/* wqe.c */
struct send_wqe *wqe_fetch(struct send_queue *sq);
bool wqe_read(struct send_queue *sq, struct send_wqe *wqe, size_t offset, void *buffer, size_t len);

/* receive.c */
bool receive_take(struct receive_queue *rq, struct receive_wqe *wqe);
u8 receive_append(struct receive_wqe *wqe, const void *data, size_t len);
void receive_complete(struct qp *qp, struct cq *cq, struct receive_wqe *wqe, struct cqe *cqe,
		      const struct headers *headers);
void receive_fail(struct qp *qp, struct cq *cq, struct receive_wqe *wqe, u8 syndrome);
void receive_packet(struct hca *hca, struct packet *packet);

/* multicast.c */
void multicast_init(struct hca *hca);
enum command_status multicast_attach(struct command *cmd);
enum command_status multicast_detach(struct command *cmd);
void multicast_receive(struct hca *hca, const struct packet *packet);

/* ud.c */
void ud_prepare(struct send_queue *sq, struct send_wqe *wqe);
struct packet *ud_packet(struct send_queue *sq, struct send_wqe *wqe);
void ud_receive(struct qp *qp, const struct packet *packet);

/* requester.c */
struct headers rc_headers(const struct qp *qp, enum packet_type type, u32 psn);
void requester_start(struct qp *qp);
void requester_stop(struct qp *qp);
void requester_prepare(struct qp *qp, struct send_wqe *wqe);
struct packet *requester_packet(struct qp *qp, struct send_wqe *wqe);
void requester_receive(struct qp *qp, const struct packet *packet);

/* responder.c */
void responder_receive(struct qp *qp, const struct packet *packet);

/* offload.c */
struct ip_packet offload_parse(const struct packet *packet);
bool offload_fill_checksums(struct packet *packet, u8 flags);
bool offload_fix_segment(struct packet *packet, size_t header_len, u32 mss, u32 number, bool last);
void offload_check(const struct packet *packet, const struct ip_packet *ip, struct cqe *cqe);

/* steering.c */
extern const struct object_ops flow_table_ops, flow_group_ops;
enum command_status steering_modify_table(struct command *cmd);
enum command_status steering_set_root(struct command *cmd);
enum command_status steering_set_rule(struct command *cmd);
enum command_status steering_delete_rule(struct command *cmd);
struct tir *steering_find_tir(struct qp *qp, const struct packet *packet,
			      const struct ip_packet *ip);

/* rss.c */
extern const struct object_ops rqt_ops, tir_ops;
enum command_status rqt_modify(struct command *cmd);
enum command_status tir_modify(struct command *cmd);
struct rq *rss_choose(struct tir *tir, const struct packet *packet, const struct ip_packet *ip,
		      struct cqe *cqe);

/* The number of the object that a command names, or that its reply does. */
#define NUMBER_OFFSET		8

static inline void *command_object(struct command *cmd, enum object_kind kind)
{
	return object_need(cmd->hca, kind, ldl_be_p(cmd->in + NUMBER_OFFSET) & MASK_24);
}

/* How far PSN @a is ahead of @b */
static inline int psn_diff(u32 a, u32 b)
{
	return sextract32(a - b, 0, 24);
}

#endif
