// SPDX-License-Identifier: GPL-2.0
/*
 * ib_sa reports any status as a refusal, even the "unsupported" of a port whose
 * SM has died. So a link asks for its broadcast group's record itself.
 */

#include "fabric/refusal.h"
#include "fabric/sa_record.h"

#define IPOR_SA_NO_RECORDS	0x0300

static enum ipor_join_refusal
ipor_inquiry_judge(const struct ipor_binding *binding,
		   const struct ipor_mcmember *group)
{
	const struct ipor_port_info *info = &binding->port_info;
	const struct ipor_port *port = binding->ctx->port;
	int rate = ib_rate_to_mbps(group->rate & IPOR_MCMEMBER_VALUE);

	if (ipor_limits_record_mtu(port->ibdev, port->num,
				   group->mtu & IPOR_MCMEMBER_VALUE,
				   info->mtu) < 0)
		return IPOR_JOIN_REFUSAL_MTU;
	/* A port's speed is nominal, and a rate includes the line code. */
	if (info->speed && rate > (int)(info->speed + info->speed / 10))
		return IPOR_JOIN_REFUSAL_RATE;
	return IPOR_JOIN_REFUSAL_UNKNOWN;
}

static void ipor_inquiry_answered(struct ipor_mad_request *request, int err,
				  const struct ib_sa_mad *reply)
{
	struct ipor_inquiry *inquiry =
		container_of(request, typeof(*inquiry), request);
	struct ipor_join *join = inquiry->join;

	if (!err)
		join->refusal = ipor_inquiry_judge(join->binding,
						   (const void *)reply->data);
	else if (err == -EINVAL &&
		 reply->mad_hdr.status == cpu_to_be16(IPOR_SA_NO_RECORDS))
		join->refusal = IPOR_JOIN_REFUSAL_NO_GROUP;
	join->done(join, err == -ECONNREFUSED ? err : -EINVAL, 0, NULL);
}

static void ipor_inquiry_send(struct work_struct *work)
{
	struct ipor_inquiry *inquiry =
		container_of(work, typeof(*inquiry), work);
	struct ipor_mad_message *message = &inquiry->request.message;
	struct ipor_join *join = inquiry->join;

	message->method = IB_MGMT_METHOD_GET;
	message->attribute = IB_SA_ATTR_MC_MEMBER_REC;
	message->mask = IB_SA_MCMEMBER_REC_MGID;
	ipor_sa_write_member(&join->request, (void *)message->record);

	inquiry->registered =
		!ipor_mad_agent_register(&inquiry->agent, join->binding->ctx);
	if (!inquiry->registered || ipor_mad_send_to_sm(&inquiry->request))
		join->done(join, -EINVAL, 0, NULL);
}

void ipor_inquiry_init(struct ipor_inquiry *inquiry, struct ipor_join *join)
{
	inquiry->join = join;
	INIT_WORK(&inquiry->work, ipor_inquiry_send);
	ipor_mad_channel_init(&inquiry->channel, join->binding,
			      &inquiry->agent);
	inquiry->request.channel = &inquiry->channel;
	inquiry->request.done = ipor_inquiry_answered;
}

/* At most once. ib_sa's callback must not wait for the port's firmware. */
void ipor_inquiry_start(struct ipor_inquiry *inquiry)
{
	queue_work(system_dfl_wq, &inquiry->work);
}

/* The join may still be answered during this call, but not after it. */
void ipor_inquiry_end(struct ipor_inquiry *inquiry)
{
	cancel_work_sync(&inquiry->work);
	if (!inquiry->registered)
		return;

	ipor_mad_cancel(&inquiry->request);
	ipor_mad_agent_unregister(&inquiry->agent);
}
