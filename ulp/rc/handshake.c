// SPDX-License-Identifier: GPL-2.0
/* The handshake of a connection, through ib_cm. */

#include <linux/random.h>

#include "rc/conn.h"

/* The peer's worker gets 4.096 us * 2^18, a second, to answer each message. */
#define IPOR_CM_TIMEOUT		18
#define IPOR_CM_RETRIES		3
#define IPOR_RC_RETRIES		7
/* A receiver always reposts, and the worker ends a connection that stalls. */
#define IPOR_RNR_FOR_EVER	7
#define IPOR_PSN_MASK		0xffffff

static __be64 ipor_cm_service(enum ipor_transport transport, u32 qpn)
{
	u64 base = transport == IPOR_LANE ? IPOR_SERVICE_LANE : IPOR_SERVICE_RC;

	return cpu_to_be64(base + qpn);
}

static u32 ipor_cm_choose_psn(struct ipor_conn *conn)
{
	conn->cm.psn = get_random_u32() & IPOR_PSN_MASK;
	return conn->cm.psn;
}

static u8 ipor_cm_write_hello(struct ipor_conn *conn, struct ipor_hello *hello)
{
	/* The peer's offer replaces this one, if the peer is the receiver. */
	conn->cm.offer = ipor_gro_offer(conn->rc->ctx->dev);
	return ipor_hello_write(hello, conn->transport, conn->rc->qpn,
				ipor_qp_recv_size(conn), &conn->cm.offer,
				conn->qp.queue->index);
}

/* This always returns 0, since only the worker may destroy the ID. */
static int ipor_cm_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct ipor_conn *conn = id->context;
	struct ipor_conn_cm *cm = &conn->cm;

	switch (event->event) {
	case IB_CM_REP_RECEIVED:
		memcpy(&cm->hello, event->private_data, sizeof(cm->hello));
		cm->round_trip = ktime_get() - cm->requested_at;
		ipor_conn_notify(conn, IPOR_CONN_EV_REP);
		break;
	case IB_CM_REJ_RECEIVED:
		cm->rejection =
			ipor_hello_read_rejection(conn->transport,
						  event->param.rej_rcvd.reason,
						  event->private_data);
		ipor_conn_notify(conn, IPOR_CONN_EV_REJ);
		break;
	case IB_CM_DREQ_RECEIVED:
		if (!conn->inbound &&
		    *(u8 *)event->private_data == IPOR_DREQ_FINISH) {
			ipor_conn_notify(conn, IPOR_CONN_EV_FINISH);
			break;
		}
		fallthrough;
	case IB_CM_DREP_RECEIVED:
		ipor_conn_notify(conn, IPOR_CONN_EV_DISCONNECT);
		break;
	case IB_CM_REQ_ERROR:
	case IB_CM_REP_ERROR:
		ipor_conn_notify(conn, IPOR_CONN_EV_ERROR);
		break;
	default:
		break;
	}
	return 0;
}

static void ipor_cm_reject(struct ipor_rc *rc, struct ib_cm_id *id,
			   enum ipor_reject reject)
{
	enum ib_cm_rej_reason reason = IB_CM_REJ_CONSUMER_DEFINED;
	u8 data = reject;

	/* We do not offer that version's service, so the caller stays away. */
	if (reject == IPOR_REJECT_VERSION)
		reason = IB_CM_REJ_INVALID_SERVICE_ID;
	if (reject == IPOR_REJECT_MALFORMED)
		ipor_count(rc->ctx, IPOR_STAT_CONN_MALFORMED);
	else
		ipor_count(rc->ctx, IPOR_STAT_CONN_REFUSED);
	ib_send_cm_rej(id, reason, NULL, 0, &data, sizeof(data));
}

void ipor_cm_reject_busy(struct ipor_conn *conn)
{
	ipor_cm_reject(conn->rc, conn->cm.id, IPOR_REJECT_BUSY);
}

static enum ipor_reject ipor_cm_check_request(const struct ipor_rc *rc,
					      const struct ib_cm_event *event,
					      enum ipor_transport transport)
{
	const struct ib_cm_req_event_param *req = &event->param.req_rcvd;
	const struct ipor_port *port = rc->ctx->port;
	u8 mtu = req->primary_path->mtu;
	enum ipor_reject reject;

	if (req->qp_type != IB_QPT_RC || req->port != port->num ||
	    req->alternate_path ||
	    rdma_mtu_enum_to_int(port->ibdev, port->num, mtu) < 0)
		return IPOR_REJECT_MALFORMED;

	reject = ipor_hello_check(event->private_data, transport);
	if (reject)
		return reject;
	if (!ipor_classify_request(rc->binding, req))
		return IPOR_REJECT_BUSY;
	if (!ipor_gro_accepts(rc, transport))
		return IPOR_REJECT_NO_LANES;
	return IPOR_REJECT_NONE;
}

static int ipor_cm_take_request(struct ipor_rc *rc, struct ib_cm_id *id,
				const struct ib_cm_event *event,
				enum ipor_transport transport)
{
	const struct sa_path_rec *path = event->param.req_rcvd.primary_path;
	struct ipor_hello hello;
	struct ipor_addr remote;
	struct ipor_conn *conn;
	int err;

	memcpy(&hello, event->private_data, sizeof(hello));
	remote.flags_qpn = hello.qpn;
	remote.gid = *ipor_gid_addr(&path->dgid);
	conn = ipor_conn_alloc(rc, &remote, transport);
	if (!conn)
		return -ENOMEM;

	conn->cm.id = id;
	conn->cm.hello = hello;
	id->context = conn;
	id->cm_handler = ipor_cm_event;
	err = ipor_rc_add_inbound(conn);
	if (err)
		kfree(conn);
	else if (transport == IPOR_LANE)
		rc->event(rc, &remote, IPOR_RC_LANE_OFFERED, IPOR_ERROR_NONE);
	return err;
}

/* A new ID's first event. If this fails, ib_cm destroys the ID at once. */
static int ipor_cm_listen_event(struct ib_cm_id *id,
				const struct ib_cm_event *event)
{
	enum ipor_transport transport = IPOR_RC;
	struct ipor_rc *rc = id->context;
	enum ipor_reject reject;

	if (event->event != IB_CM_REQ_RECEIVED)
		return -EINVAL;

	if (id->service_id == ipor_cm_service(IPOR_LANE, rc->qpn))
		transport = IPOR_LANE;
	reject = ipor_cm_check_request(rc, event, transport);
	if (!reject && !ipor_cm_take_request(rc, id, event, transport))
		return 0;

	ipor_cm_reject(rc, id, reject ?: IPOR_REJECT_BUSY);
	return -ECONNREFUSED;
}

/*
 * A link listens even while it is down. Without a listener, peers would get
 * INVALID_SERVICE_ID and try no lane for up to an hour.
 */
int ipor_cm_listen(struct ipor_rc *rc)
{
	struct ipor_ctx *ctx = rc->ctx;
	enum ipor_transport transport;
	struct ib_cm_id *id;
	int err = 0;

	for (transport = IPOR_RC; transport <= IPOR_LANE && !err; transport++) {
		id = ipor_verb_ptr(ctx, ib_create_cm_id, ctx->ibdev,
				   ipor_cm_listen_event, rc);
		if (IS_ERR(id))
			return PTR_ERR(id);

		rc->listeners[transport] = id;
		err = ipor_verb(ctx, ib_cm_listen, id,
				ipor_cm_service(transport, rc->qpn));
	}
	return err;
}

/* This also waits for the listeners' callbacks. */
void ipor_rc_unlisten(struct ipor_rc *rc)
{
	enum ipor_transport transport;

	for (transport = IPOR_RC; transport <= IPOR_LANE; transport++) {
		if (rc->listeners[transport])
			ib_destroy_cm_id(rc->listeners[transport]);
		rc->listeners[transport] = NULL;
	}
}

/* Sends need no RDMA read resources, so both depths stay 0 on any device. */
int ipor_cm_request(struct ipor_conn *conn)
{
	const struct ipor_port_info *info = &conn->rc->binding->port_info;
	struct ipor_ctx *ctx = conn->rc->ctx;
	struct ipor_hello hello;
	struct ib_cm_req_param req = {
		.primary_path			= conn->peer->path,
		.ppath_sgid_attr		= info->gid_attr,
		.qp_num				= conn->qp.ibqp->qp_num,
		.qp_type			= IB_QPT_RC,
		.starting_psn			= ipor_cm_choose_psn(conn),
		.private_data			= &hello,
		.remote_cm_response_timeout	= IPOR_CM_TIMEOUT,
		.local_cm_response_timeout	= IPOR_CM_TIMEOUT,
		.max_cm_retries			= IPOR_CM_RETRIES,
		.retry_count			= IPOR_RC_RETRIES,
		.rnr_retry_count		= IPOR_RNR_FOR_EVER,
	};
	struct ib_cm_id *id;

	id = ipor_verb_ptr(ctx, ib_create_cm_id, ctx->ibdev, ipor_cm_event,
			   conn);
	if (IS_ERR(id))
		return PTR_ERR(id);

	conn->cm.id = id;
	conn->cm.requested_at = ktime_get();
	req.private_data_len = ipor_cm_write_hello(conn, &hello);
	req.service_id =
		ipor_cm_service(conn->transport, ipor_addr_qpn(&conn->remote));
	ipor_count(ctx, IPOR_STAT_CONN_REQUESTS);
	return ipor_verb(ctx, ib_send_cm_req, id, &req);
}

/* Act on the peer's REP. Returns -EPROTONOSUPPORT for another lane version. */
int ipor_cm_confirm(struct ipor_conn *conn)
{
	struct ipor_conn_cm *cm = &conn->cm;
	enum ipor_reject reject;

	reject = ipor_hello_check(&cm->hello, conn->transport);
	if (reject) {
		ipor_cm_reject(conn->rc, cm->id, reject);
		return reject == IPOR_REJECT_VERSION ? -EPROTONOSUPPORT :
							 -EPROTO;
	}
	cm->offer = ipor_hello_read(&cm->hello, conn->transport);
	return ipor_qp_activate(conn, cm->psn) ?:
	       ib_send_cm_rtu(cm->id, NULL, 0);
}

int ipor_cm_accept(struct ipor_conn *conn)
{
	struct ipor_hello hello;
	struct ib_cm_rep_param rep = {
		.qp_num			= conn->qp.ibqp->qp_num,
		.starting_psn		= ipor_cm_choose_psn(conn),
		.private_data		= &hello,
		.private_data_len	= ipor_cm_write_hello(conn, &hello),
		/* The sender obeys this count, even if it is ib_ipoib. */
		.rnr_retry_count	= IPOR_RNR_FOR_EVER,
		.srq			= conn->rc->ctx->limits.srq,
	};

	ipor_credits_start(conn);
	return ipor_qp_activate(conn, conn->cm.psn) ?:
	       ib_send_cm_rep(conn->cm.id, &rep);
}

/* Data has come before the RTU, which may have been lost. */
void ipor_cm_establish(struct ipor_conn *conn)
{
	ib_cm_notify(conn->cm.id, IB_EVENT_COMM_EST);
}

/* Have the sender disconnect once all that it has sent has arrived. */
int ipor_cm_ask_to_finish(struct ipor_conn *conn)
{
	u8 data = IPOR_DREQ_FINISH;

	return ib_send_cm_dreq(conn->cm.id, &data, sizeof(data));
}

/* Destroying the ID sends a DREQ, DREP or REJ, and ends its callbacks. */
void ipor_cm_disconnect(struct ipor_conn *conn)
{
	if (conn->cm.id)
		ib_destroy_cm_id(conn->cm.id);
	conn->cm.id = NULL;
}
