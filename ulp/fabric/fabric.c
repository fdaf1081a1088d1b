// SPDX-License-Identifier: GPL-2.0
/* Fills in joins and path queries, and hands them to the link's fabric. */

#include "fabric/binding.h"

#define IPOR_BROADCAST_MASK	(IB_SA_MCMEMBER_REC_MGID |		\
				 IB_SA_MCMEMBER_REC_PORT_GID |		\
				 IB_SA_MCMEMBER_REC_PKEY |		\
				 IB_SA_MCMEMBER_REC_JOIN_STATE)

/* Any other join may create its group, with the broadcast group's values. */
#define IPOR_GROUP_MASK		(IPOR_BROADCAST_MASK |			\
				 IB_SA_MCMEMBER_REC_QKEY |		\
				 IB_SA_MCMEMBER_REC_MTU_SELECTOR |	\
				 IB_SA_MCMEMBER_REC_MTU |		\
				 IB_SA_MCMEMBER_REC_TRAFFIC_CLASS |	\
				 IB_SA_MCMEMBER_REC_RATE_SELECTOR |	\
				 IB_SA_MCMEMBER_REC_RATE |		\
				 IB_SA_MCMEMBER_REC_SL |		\
				 IB_SA_MCMEMBER_REC_FLOW_LABEL |	\
				 IB_SA_MCMEMBER_REC_HOP_LIMIT)

#define IPOR_PATH_MASK		(IB_SA_PATH_REC_DGID |			\
				 IB_SA_PATH_REC_SGID |			\
				 IB_SA_PATH_REC_NUMB_PATH |		\
				 IB_SA_PATH_REC_PKEY |			\
				 IB_SA_PATH_REC_TRAFFIC_CLASS)

/* @join must have its binding and its callback. */
void ipor_join_start(struct ipor_join *join, const struct in6_addr *mgid,
		     bool broadcast, u8 join_state)
{
	const struct ipor_binding *binding = join->binding;
	struct ib_sa_mcmember_rec *request = &join->request;
	int err;

	join->broadcast = broadcast;
	join->cause = IPOR_JOIN_REFUSAL_UNKNOWN;
	if (broadcast) {
		memset(request, 0, sizeof(*request));
		join->mask = IPOR_BROADCAST_MASK;
	} else {
		*request = binding->record;
		request->mlid = 0;
		request->mtu_selector = IB_SA_EQ;
		request->rate_selector = IB_SA_EQ;
		join->mask = IPOR_GROUP_MASK;
	}
	memcpy(&request->mgid, mgid, sizeof(request->mgid));
	request->port_gid = binding->port_info.gid;
	request->pkey = cpu_to_be16(binding->port_info.pkey);
	request->join_state = join_state;

	ipor_count(binding->ctx, IPOR_STAT_JOINS);
	err = binding->fabric->join(join);
	join->started = !err;
	if (err)
		join->done(join, err, 0, NULL);
}

/* Leave the group, if it was asked for. No answer arrives after this. */
void ipor_join_end(struct ipor_join *join)
{
	if (join->started)
		join->binding->fabric->leave(join);
	join->started = false;
}

/* @query must have its binding and its callback, and zeroes where unused. */
void ipor_query_start(struct ipor_query *query, const struct in6_addr *dgid)
{
	const struct ipor_binding *binding = query->binding;
	const struct ipor_port *port = binding->ctx->port;
	struct sa_path_rec *path = &query->path;
	int err;

	if (!query->next_hop_only) {
		path->rec_type = rdma_cap_opa_ah(port->ibdev, port->num) ?
				 SA_PATH_REC_TYPE_OPA : SA_PATH_REC_TYPE_IB;
		memcpy(&path->dgid, dgid, sizeof(path->dgid));
		path->sgid = binding->port_info.gid;
		path->pkey = cpu_to_be16(binding->port_info.pkey);
		path->traffic_class = binding->record.traffic_class;
		path->numb_path = 1;
		query->mask = IPOR_PATH_MASK;
	}

	ipor_count(binding->ctx, IPOR_STAT_PATH_QUERIES);
	err = binding->fabric->resolve(query);
	query->started = !err;
	if (err)
		query->done(query, err);
}

/* No answer arrives after this, which may wait for the query to time out. */
void ipor_query_end(struct ipor_query *query)
{
	if (query->started)
		query->binding->fabric->release(query);
	query->started = false;
}
