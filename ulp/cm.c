// SPDX-License-Identifier: GPL-2.0
/* The handshake of a connection, through ib_cm. */

#include <linux/random.h>

#include "conn.h"
#include "queue.h"

/* The peer's worker gets 4.096 us * 2^18, a second, to answer each message. */
#define IPOR_CM_TIMEOUT		18
#define IPOR_CM_RETRIES		3
#define IPOR_RC_RETRIES		7
/* A receiver always reposts, and the worker ends a connection that stalls. */
#define IPOR_RNR_FOR_EVER	7
#define IPOR_PSN_MASK		0xffffff

static __be64 ipor_cm_service(enum ipor_transport transport, u32 qpn)
{
	return cpu_to_be64(qpn + (transport == IPOR_LANE ? IPOR_SERVICE_LANE :
							   IPOR_SERVICE_RC));
}

static u32 ipor_cm_choose_psn(struct ipor_conn *conn)
{
	conn->psn = get_random_u32() & IPOR_PSN_MASK;
	return conn->psn;
}

static u8 ipor_cm_greet(const struct ipor_conn *conn, struct ipor_hello *hello)
{
	return ipor_hello_write(hello, conn->transport, conn->link->qp->qp_num,
				conn->link->limits.rc_recv_size, conn->queue->index);
}

/* Returns 0 always, since only the worker may destroy the ID. */
static int ipor_cm_event(struct ib_cm_id *cm_id, const struct ib_cm_event *event)
{
	struct ipor_conn *conn = cm_id->context;

	switch (event->event) {
	case IB_CM_REP_RECEIVED:
		memcpy(&conn->hello, event->private_data, sizeof(conn->hello));
		ipor_conn_notify(conn, IPOR_SAW_REP);
		break;
	case IB_CM_REJ_RECEIVED:
		conn->rejection = ipor_hello_read_rejection(conn->transport,
							    event->param.rej_rcvd.reason,
							    event->private_data);
		ipor_conn_notify(conn, IPOR_SAW_REJ);
		break;
	case IB_CM_DREQ_RECEIVED:
		ipor_conn_notify(conn, IPOR_SAW_HANG_UP);
		break;
	case IB_CM_REQ_ERROR:
	case IB_CM_REP_ERROR:
		ipor_conn_notify(conn, IPOR_SAW_ERROR);
		break;
	default:
		break;
	}
	return 0;
}

void ipor_cm_refuse(struct ipor_link *link, struct ib_cm_id *cm_id,
		    enum ipor_refusal refusal)
{
	u8 data = refusal;

	ipor_count(link, refusal == IPOR_REFUSAL_MALFORMED ? IPOR_CONN_MALFORMED :
							     IPOR_CONN_REFUSED);
	ib_send_cm_rej(cm_id, IB_CM_REJ_CONSUMER_DEFINED, NULL, 0, &data, sizeof(data));
}

static enum ipor_refusal ipor_cm_check_request(const struct ipor_link *link,
					       const struct ib_cm_event *event,
					       enum ipor_transport transport)
{
	const struct ib_cm_req_event_param *req = &event->param.req_rcvd;
	u16 pkey = be16_to_cpu(req->primary_path->pkey) | IPOR_PKEY_FULL;

	if (req->qp_type != IB_QPT_RC || req->port != link->port ||
	    req->alternate_path ||
	    rdma_mtu_enum_to_int(link->ibdev, link->port, req->primary_path->mtu) < 0 ||
	    !ipor_hello_is_valid(event->private_data, transport))
		return IPOR_REFUSAL_MALFORMED;
	/* A listener serves the whole device: other partitions, other VLANs. */
	if (ipor_link_is_roce(link) ?
	    req->ppath_sgid_attr != READ_ONCE(link->view.gid_attr) :
	    pkey != READ_ONCE(link->view.pkey))
		return IPOR_REFUSAL_BUSY;
	if (transport == IPOR_LANE && !ipor_link_takes_lanes(link))
		return IPOR_REFUSAL_NO_LANES;
	return IPOR_REFUSAL_NONE;
}

static int ipor_cm_call(struct ipor_link *link, struct ib_cm_id *cm_id,
			const struct ib_cm_event *event, enum ipor_transport transport)
{
	struct ipor_addr caller;
	struct ipor_conn *conn;
	int err;

	conn = kzalloc(sizeof(*conn), GFP_NOIO);
	if (!conn)
		return -ENOMEM;

	conn->link = link;
	conn->transport = transport;
	conn->inbound = true;
	conn->cm_id = cm_id;
	memcpy(&conn->hello, event->private_data, sizeof(conn->hello));
	caller.flags_qpn = conn->hello.qpn;
	caller.gid = *ipor_gid_addr(&event->param.req_rcvd.primary_path->dgid);
	conn->remote = caller;

	cm_id->context = conn;
	cm_id->cm_handler = ipor_cm_event;
	err = ipor_conn_admit(conn);
	if (err)
		kfree(conn);
	else if (transport == IPOR_LANE)
		ipor_peer_has_lanes(link, &caller);
	return err;
}

/* A new ID's first event. If this fails, ib_cm destroys it with no other. */
static int ipor_cm_listen_event(struct ib_cm_id *cm_id, const struct ib_cm_event *event)
{
	struct ipor_link *link = cm_id->context;
	enum ipor_transport transport;
	enum ipor_refusal refusal;

	if (event->event != IB_CM_REQ_RECEIVED)
		return -EINVAL;

	transport = cm_id->service_id == ipor_cm_service(IPOR_LANE, link->qp->qp_num) ?
		    IPOR_LANE : IPOR_RC;
	refusal = ipor_cm_check_request(link, event, transport);
	if (!refusal && !ipor_cm_call(link, cm_id, event, transport))
		return 0;

	ipor_cm_refuse(link, cm_id, refusal ?: IPOR_REFUSAL_BUSY);
	return -ECONNREFUSED;
}

/* Listen even while down: silence on lanes would pass for not knowing them. */
int ipor_cm_listen(struct ipor_link *link)
{
	enum ipor_transport transport;
	struct ib_cm_id *cm_id;
	int err = 0;

	if (!rdma_cap_ib_cm(link->ibdev, link->port))
		return 0;

	for (transport = IPOR_RC; transport <= IPOR_LANE && !err; transport++) {
		cm_id = ib_create_cm_id(link->ibdev, ipor_cm_listen_event, link);
		err = PTR_ERR_OR_ZERO(cm_id);
		if (!err) {
			link->listeners[transport] = cm_id;
			err = ib_cm_listen(cm_id, ipor_cm_service(transport, link->qp->qp_num));
		}
	}
	if (err)
		ipor_cm_unlisten(link);
	return err;
}

void ipor_cm_unlisten(struct ipor_link *link)
{
	enum ipor_transport transport;

	for (transport = IPOR_RC; transport <= IPOR_LANE; transport++) {
		if (link->listeners[transport])
			ib_destroy_cm_id(link->listeners[transport]);
		link->listeners[transport] = NULL;
	}
}

/* Sends need no RDMA read resources, so both depths stay 0 on any device. */
int ipor_cm_request(struct ipor_conn *conn)
{
	struct ipor_link *link = conn->link;
	struct ipor_peer *peer = conn->peer;
	struct ipor_hello hello;
	struct ib_cm_req_param req = {
		.primary_path			= &peer->path,
		.ppath_sgid_attr		= link->view.gid_attr,
		.qp_num				= conn->qp->qp_num,
		.qp_type			= IB_QPT_RC,
		.starting_psn			= ipor_cm_choose_psn(conn),
		.private_data			= &hello,
		.private_data_len		= ipor_cm_greet(conn, &hello),
		.remote_cm_response_timeout	= IPOR_CM_TIMEOUT,
		.local_cm_response_timeout	= IPOR_CM_TIMEOUT,
		.max_cm_retries			= IPOR_CM_RETRIES,
		.retry_count			= IPOR_RC_RETRIES,
		.rnr_retry_count		= IPOR_RNR_FOR_EVER,
	};
	struct ib_cm_id *cm_id;

	cm_id = ib_create_cm_id(link->ibdev, ipor_cm_event, conn);
	if (IS_ERR(cm_id))
		return PTR_ERR(cm_id);

	conn->cm_id = cm_id;
	req.service_id = ipor_cm_service(conn->transport, ipor_addr_qpn(&peer->dest.key));
	ipor_count(link, IPOR_CONN_REQUESTS);
	return ib_send_cm_req(cm_id, &req);
}

/* Act on the peer's REP. */
int ipor_cm_confirm(struct ipor_conn *conn)
{
	if (ipor_hello_read_reply(&conn->hello, conn->transport, &conn->offer)) {
		ipor_cm_refuse(conn->link, conn->cm_id, IPOR_REFUSAL_MALFORMED);
		return -EPROTO;
	}
	return ipor_conn_activate(conn) ?: ib_send_cm_rtu(conn->cm_id, NULL, 0);
}

int ipor_cm_accept(struct ipor_conn *conn)
{
	struct ipor_hello hello;
	struct ib_cm_rep_param rep = {
		.qp_num			= conn->qp->qp_num,
		.starting_psn		= ipor_cm_choose_psn(conn),
		.private_data		= &hello,
		.private_data_len	= ipor_cm_greet(conn, &hello),
		/* The sender uses this count, so ib_ipoib's own 0 does not matter. */
		.rnr_retry_count	= IPOR_RNR_FOR_EVER,
		.srq			= conn->link->limits.srq,
	};

	return ipor_conn_activate(conn) ?: ib_send_cm_rep(conn->cm_id, &rep);
}
