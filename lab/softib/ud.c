// SPDX-License-Identifier: GPL-2.0
/* Unreliable datagrams, management ones included. */
#include <rdma/ib_pack.h>

#include "aip.h"

#define QKEY_USE_OWN	BIT(31)
#define GRH_VERSION	6
#define GRH_NEXT_IS_BTH	0x1b
#define ICRC_BYTES	4

static void write_grh(struct softib_cursor *to, const struct softib_datagram *packet)
{
	const struct ib_global_route *route = rdma_ah_read_grh(packet->address);
	const struct softib_port *source = packet->sender->port;
	struct ib_grh grh = {
		.version_tclass_flow = cpu_to_be32(GRH_VERSION << 28 |
						   route->traffic_class << 20 |
						   (route->flow_label & IB_GRH_FLOWLABEL_MASK)),
		.paylen = cpu_to_be16(IB_BTH_BYTES + IB_DETH_BYTES +
				      ALIGN(packet->length, 4) + ICRC_BYTES),
		.next_hdr = GRH_NEXT_IS_BTH,
		.hop_limit = route->hop_limit,
		.sgid.global.subnet_prefix = READ_ONCE(source->info.gid_prefix),
		.sgid.global.interface_id = route->sgid_index ? READ_ONCE(source->alias_guid) :
								source->guid,
		.dgid = route->dgid,
	};

	softib_write(to, &grh, sizeof(grh));
}

static void fill_buffer(struct softib_qp *qp, const struct softib_recv_wqe *wqe,
			const struct softib_datagram *packet, bool has_grh)
{
	struct softib_cursor to = softib_sge_cursor(qp->hca, wqe->sge);
	struct softib_cursor from = packet->data;

	if (has_grh)
		write_grh(&to, packet);
	else
		softib_skip(&to, sizeof(struct ib_grh));
	if (packet->head_len)
		softib_write(&to, packet->head, packet->head_len);
	softib_copy(&to, &from, packet->length - packet->head_len);
}

/* QP1 serves every partition of its port. Returns the index that matches. */
static int match_pkey(const struct softib_qp *qp, u16 pkey)
{
	if (qp->ibqp.qp_type != IB_QPT_GSI)
		return softib_pkeys_match(pkey, softib_qp_pkey(qp)) ?
		       qp->attr.pkey_index : -ENOENT;

	for (int i = 0; i < softib_config.limits.pkeys; i++)
		if (softib_pkeys_match(pkey, READ_ONCE(qp->port->pkeys[i])))
			return i;
	return -ENOENT;
}

/* Returns the counter that tells what became of the packet. */
static enum softib_counter accept(struct softib_qp *qp,
				  const struct softib_datagram *packet)
{
	const struct rdma_ah_attr *address = packet->address;
	const struct softib_send_wqe *request = packet->wqe;
	int pkey_index = match_pkey(qp, packet->pkey);
	struct softib_recv_wqe *wqe;
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(struct ib_grh) + packet->length,
		.src_qp = packet->sender->ibqp.qp_num,
		.slid = packet->slid,
		.sl = address->sl,
		.dlid_path_bits = address->ib.dlid & (BIT(qp->port->lmc) - 1),
		.pkey_index = pkey_index,
		.port_num = qp->port->num,
	};

	if (unlikely(!softib_qp_receives(qp)))
		return SOFTIB_RX_NO_QP;
	if (unlikely(pkey_index < 0))
		return SOFTIB_RX_BAD_PKEY;
	if (unlikely(packet->qkey != qp->attr.qkey))
		return SOFTIB_RX_BAD_QKEY;
	wqe = softib_recv_take(qp);
	if (unlikely(!wqe))
		return SOFTIB_RX_NO_BUFFER;

	if (address->ah_flags & IB_AH_GRH)
		wc.wc_flags |= IB_WC_GRH;
	if (packet->checksum_ok)
		wc.wc_flags |= IB_WC_IP_CSUM_OK;
	if (request->opcode == IB_WR_SEND_WITH_IMM) {
		wc.wc_flags |= IB_WC_WITH_IMM;
		wc.ex.imm_data = request->imm_data;
	}
	wc.status = softib_recv_check(qp, wqe, wc.byte_len);
	if (likely(!wc.status))
		fill_buffer(qp, wqe, packet, wc.wc_flags & IB_WC_GRH);
	softib_recv_complete(qp, wqe, &wc, request->flags & IB_SEND_SOLICITED);
	return qp->ibqp.qp_type == IB_QPT_GSI ? SOFTIB_RX_MAD : SOFTIB_RX_UD;
}

void softib_ud_receive(struct softib_qp *qp, const struct softib_datagram *packet)
{
	spin_lock(&qp->rq.lock);
	softib_count(qp->port, accept(qp, packet));
	spin_unlock(&qp->rq.lock);
}

/* SMPs have no keys and no GRH, and they may come from the switch. */
void softib_smp_receive(struct softib_port *port, u16 slid, struct ib_smp *smp)
{
	struct softib_qp *qp = rcu_dereference(port->mad_qps[0]);
	struct softib_recv_wqe *wqe;
	struct softib_cursor to;
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(struct ib_grh) + sizeof(*smp),
		.slid = slid,
		.port_num = port->num,
	};

	/* ib_mad frees the agent that answers SMPs, even while it is answering. */
	if (!qp || READ_ONCE(port->hca->phase) == SOFTIB_LEAVING)
		return;
	spin_lock(&qp->rq.lock);
	wqe = softib_qp_receives(qp) ? softib_recv_take(qp) : NULL;
	if (wqe) {
		wc.status = softib_recv_check(qp, wqe, wc.byte_len);
		if (!wc.status) {
			to = softib_sge_cursor(qp->hca, wqe->sge);
			softib_skip(&to, sizeof(struct ib_grh));
			softib_write(&to, smp, sizeof(*smp));
		}
		softib_recv_complete(qp, wqe, &wc, false);
	}
	spin_unlock(&qp->rq.lock);
}

/* ib_mad answers a Get or Set that nobody takes by the agent that it is freeing. */
static bool asks_a_leaving_hca(const struct softib_port *to, const struct softib_datagram *packet)
{
	struct softib_cursor from = packet->data;
	struct ib_mad_hdr header;

	if (READ_ONCE(to->hca->phase) != SOFTIB_LEAVING || packet->head_len ||
	    packet->length < sizeof(header))
		return false;

	softib_read(&from, &header, sizeof(header));
	return header.method == IB_MGMT_METHOD_GET || header.method == IB_MGMT_METHOD_SET;
}

static void unicast(struct softib_port *from, const struct softib_datagram *packet)
{
	const struct rdma_ah_attr *address = packet->address;
	u32 qpn = packet->wqe->ud.qpn;
	struct softib_port *to;
	struct softib_qp *qp;

	to = softib_route(from, address->ib.dlid, IB_PORT_ACTIVE);
	if (unlikely(!to || packet->length > READ_ONCE(to->mtu))) {
		softib_count(from, to ? SOFTIB_TX_OVERSIZE : SOFTIB_TX_NO_ROUTE);
		return;
	}
	if (softib_port_loses(to, qpn == 1 ? READ_ONCE(to->drop_mads) :
					     READ_ONCE(to->drop_packets)))
		return;
	if (qpn == 1 && asks_a_leaving_hca(to, packet))
		return;
	if (softib_aip_steers(packet)) {
		softib_count(to, softib_aip_receive(to, packet));
		return;
	}

	qp = qpn == 1 ? rcu_dereference(to->mad_qps[1]) : xa_load(&to->hca->qps, qpn);
	if (unlikely(!qp || qp->port != to || qp->ibqp.qp_type == IB_QPT_RC ||
		     ((address->ah_flags & IB_AH_GRH) &&
		      address->grh.dgid.global.interface_id != to->guid &&
		      address->grh.dgid.global.interface_id != READ_ONCE(to->alias_guid))))
		softib_count(to, SOFTIB_RX_NO_QP);
	else
		softib_ud_receive(qp, packet);
}

/* The switch never sends a packet back, but the HCA loops it to its own QPs. */
static void multicast(struct softib_port *from, const struct softib_datagram *packet)
{
	const struct rdma_ah_attr *address = packet->address;

	if (!softib_link_is(from, IB_PORT_ACTIVE) ||
	    !(address->ah_flags & IB_AH_GRH) ||
	    packet->wqe->ud.qpn != IB_MULTICAST_QPN) {
		softib_count(from, SOFTIB_TX_NO_ROUTE);
		return;
	}
	for (unsigned int i = 1; i <= softib_switch.num_ports; i++) {
		struct softib_port *to = softib_switch.ports[i].peer;

		if (to != from && !softib_switch_replicates(address->ib.dlid, i))
			continue;
		if (softib_link_is(to, IB_PORT_ARMED) &&
		    packet->length <= READ_ONCE(to->mtu) &&
		    !softib_port_loses(to, READ_ONCE(to->drop_packets)))
			softib_mcast_receive(to, packet);
	}
}

void softib_ud_transmit(const struct softib_datagram *packet)
{
	struct softib_port *port = packet->sender->port;

	/* Too long a datagram is not an error. It just never leaves. */
	if (unlikely(packet->length > READ_ONCE(port->mtu))) {
		softib_count(port, SOFTIB_TX_OVERSIZE);
		return;
	}
	if (packet->sender->ibqp.qp_type == IB_QPT_GSI)
		softib_count(port, SOFTIB_TX_MAD);
	else
		softib_count(port, packet->from_netdev ? SOFTIB_TX_NETDEV : SOFTIB_TX_UD);
	if (packet->address->ib.dlid < SOFTIB_UNICAST_LIDS)
		unicast(port, packet);
	else
		multicast(port, packet);
}

static noinline enum ib_wc_status smp_execute(struct softib_qp *qp,
					      struct softib_send_wqe *wqe)
{
	struct softib_cursor from = softib_send_cursor(qp, wqe);
	struct ib_smp smp = {};

	softib_read(&from, &smp, min_t(u32, wqe->sgl.length, sizeof(smp)));
	softib_send_smp(qp->port, wqe->ud.ah->attr.ib.dlid, &smp);
	return IB_WC_SUCCESS;
}

enum ib_wc_status softib_ud_execute(struct softib_qp *qp,
				    struct softib_send_wqe *wqe)
{
	const struct softib_ah *ah = wqe->ud.ah;
	struct softib_port *port = qp->port;
	struct softib_datagram packet;

	if (unlikely(!ah || ah->attr.port_num != port->num ||
		     wqe->ud.pkey_index >= softib_config.limits.pkeys))
		return IB_WC_LOC_QP_OP_ERR;
	if (unlikely(qp->ibqp.qp_type == IB_QPT_SMI))
		return smp_execute(qp, wqe);
	if (unlikely(qp->ibqp.qp_type == IB_QPT_GSI) && READ_ONCE(port->frozen))
		return IB_WC_SUCCESS;

	packet = (struct softib_datagram){
		.sender = qp,
		.wqe = wqe,
		.address = &ah->attr,
		.slid = softib_port_slid(port, ah->attr.ib.src_path_bits),
		.pkey = READ_ONCE(port->pkeys[wqe->ud.pkey_index]),
		.qkey = wqe->ud.qkey & QKEY_USE_OWN ? qp->attr.qkey : wqe->ud.qkey,
		.data = softib_send_cursor(qp, wqe),
		.length = wqe->sgl.length,
	};
	if (softib_config.offload && qp->ibqp.qp_type == IB_QPT_UD)
		return softib_offload_transmit(&packet);
	softib_ud_transmit(&packet);
	return IB_WC_SUCCESS;
}
