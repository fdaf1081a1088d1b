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

/**
 * ipor_join_start() - ask to join a group
 * @join: with its binding and callback set
 * @mgid: the group's MGID
 * @broadcast: whether it is the link's broadcast group
 * @join_state: %IPOR_JOIN_FULL or %IPOR_JOIN_SEND_ONLY
 *
 * Context: The worker.
 * Return: 0 if an answer will come, and ipor_join_end() must follow.
 */
int ipor_join_start(struct ipor_join *join, const struct in6_addr *mgid,
		    bool broadcast, u8 join_state)
{
	const struct ipor_binding *binding = join->binding;
	struct ib_sa_mcmember_rec *request = &join->request;

	join->broadcast = broadcast;
	join->refusal = IPOR_JOIN_REFUSAL_UNKNOWN;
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
	return binding->fabric->join(join);
}

/**
 * ipor_join_end() - leave a group, after which no answer arrives
 * @join: as started
 *
 * Context: The worker.
 */
void ipor_join_end(struct ipor_join *join)
{
	join->binding->fabric->leave(join);
}

/**
 * ipor_query_start() - ask for a path
 * @query: zeroed, with its binding and callback set
 * @dgid: the remote port's GID
 *
 * Context: The worker.
 * Return: 0 if an answer will come, and ipor_query_end() must follow.
 */
int ipor_query_start(struct ipor_query *query, const struct in6_addr *dgid)
{
	const struct ipor_binding *binding = query->binding;
	const struct ipor_port *port = binding->ctx->port;
	struct sa_path_rec *path = &query->path;

	path->rec_type = rdma_cap_opa_ah(port->ibdev, port->num) ?
			 SA_PATH_REC_TYPE_OPA : SA_PATH_REC_TYPE_IB;
	memcpy(&path->dgid, dgid, sizeof(path->dgid));
	path->sgid = binding->port_info.gid;
	path->pkey = cpu_to_be16(binding->port_info.pkey);
	path->traffic_class = binding->record.traffic_class;
	path->numb_path = 1;
	query->mask = IPOR_PATH_MASK;

	ipor_count(binding->ctx, IPOR_STAT_PATH_QUERIES);
	return binding->fabric->resolve(query);
}

/**
 * ipor_query_end() - end a query, after which no answer arrives
 * @query: as started
 *
 * Context: The worker.
 */
void ipor_query_end(struct ipor_query *query)
{
	query->binding->fabric->release(query);
}

/**
 * ipor_query_key() - name the path that a query would ask for
 * @binding: the link's binding
 * @dgid: the remote port's GID
 * @key: gets the name
 */
void ipor_query_key(const struct ipor_binding *binding,
		    const struct in6_addr *dgid, struct ipor_path_key *key)
{
	memset(key, 0, sizeof(*key));
	key->sgid = *ipor_gid_addr(&binding->port_info.gid);
	key->dgid = *dgid;
	key->sa = binding->config->sa;
	key->fabric = binding->fabric;
	key->sgid_attr = binding->port_info.gid_attr;
	key->pkey = binding->port_info.pkey;
	key->traffic_class = binding->record.traffic_class;
	key->mtu = binding->record.mtu;
}
