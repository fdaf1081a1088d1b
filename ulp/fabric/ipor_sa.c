// SPDX-License-Identifier: GPL-2.0
/*
 * RoCE with ipor-sa. No subnet manager reports a dead port or a new SA, so a
 * membership is a lease. Repeating the join renews it, restores it after the
 * daemon restarts, and fetches any change to the record.
 */

#include <linux/ethtool.h>
#include <linux/hashtable.h>
#include <linux/rtnetlink.h>
#include <net/ipv6.h>

#include "fabric/mad.h"
#include "fabric/sa_record.h"

#define IPOR_LEAVE_MASK		(IB_SA_MCMEMBER_REC_MGID |		\
				 IB_SA_MCMEMBER_REC_PORT_GID |		\
				 IB_SA_MCMEMBER_REC_JOIN_STATE)

/*
 * The daemon gives a new group its domain's MTU and rate. A link that named
 * its own could bring outdated ones back, and lock the other links out.
 */
#define IPOR_LEFT_TO_DOMAIN	(IB_SA_MCMEMBER_REC_MTU_SELECTOR |	\
				 IB_SA_MCMEMBER_REC_MTU |		\
				 IB_SA_MCMEMBER_REC_RATE_SELECTOR |	\
				 IB_SA_MCMEMBER_REC_RATE)

/* What the links on a port share, while any is bound to this fabric */
struct ipor_sa_port {
	const struct ipor_port	*owner;
	struct list_head	node;	/* under ipor_sa_ports_lock */
	unsigned int		users;	/* likewise */
	struct ipor_mad_agent	agent;

	/*
	 * The daemon knows ports, not links, so only the last link in a group
	 * may leave it. This lock guards @leases, and keeps that Delete ahead
	 * of the next link's join.
	 */
	struct mutex		lock;
	DECLARE_HASHTABLE(leases, 8);
};

/* A binding's fabric_priv */
struct ipor_sa_client {
	struct ipor_sa_port	*port;
	struct ipor_mad_channel	channel;
	u32			port_mbps;
};

/* A join's priv */
struct ipor_lease {
	struct ipor_mad_request	request;
	struct ipor_join	*join;
	struct hlist_node	node;
	struct delayed_work	renewal;
	bool			leaving;

	/* Used by one round of the request at a time */
	unsigned int		seconds;	/* 0 until first granted */
	struct ipor_mcmember	granted;
};

/* A query's priv */
struct ipor_sa_query {
	struct ipor_mad_request	request;
	struct ipor_query	*query;
	struct work_struct	routing;
	struct rdma_dev_addr	route;
};

static LIST_HEAD(ipor_sa_ports);
static DEFINE_MUTEX(ipor_sa_ports_lock);

static struct ipor_sa_client *
ipor_sa_client_of(const struct ipor_binding *binding)
{
	return binding->fabric_priv;
}

/*
 * An adapter may round an unknown rate far down, so use one only if it is below
 * the port's.
 */
static u8 ipor_sa_rate_limit(const struct ipor_binding *binding, u8 rate)
{
	int mbps = ib_rate_to_mbps(rate);

	if (mbps > 0 && mbps < ipor_sa_client_of(binding)->port_mbps)
		return rate;
	return IB_RATE_PORT_CURRENT;
}

static void ipor_lease_fill_message(const struct ipor_join *join, u8 method,
				    ib_sa_comp_mask mask,
				    struct ipor_mad_message *message)
{
	*message = (struct ipor_mad_message){
		.method = method,
		.attribute = IB_SA_ATTR_MC_MEMBER_REC,
		.mask = mask,
	};
	ipor_sa_write_member(&join->request,
			     (struct ipor_mcmember *)message->record);
}

/* The jitter keeps a subnet's hosts from renewing in step. */
static void ipor_lease_schedule(struct ipor_lease *lease)
{
	unsigned long term = lease->seconds * HZ;

	queue_delayed_work(system_dfl_wq, &lease->renewal,
			   term / 4 + get_random_u32_below(term / 12));
}

static int ipor_lease_take(struct ipor_lease *lease,
			   const struct ib_sa_mad *reply)
{
	struct ib_sa_mcmember_rec record = lease->join->request;
	int err = ipor_sa_read_member(reply, &record);

	if (err)
		return err;

	record.rate = ipor_sa_rate_limit(lease->join->binding, record.rate);
	if (!lease->seconds ||
	    memcmp(reply->data, &lease->granted, sizeof(lease->granted)))
		lease->join->done(lease->join, 0, 0, &record);
	memcpy(&lease->granted, reply->data, sizeof(lease->granted));
	lease->seconds = ipor_sa_read_lease(reply);
	return 0;
}

static void ipor_lease_done(struct ipor_mad_request *request, int err,
			    const struct ib_sa_mad *reply)
{
	struct ipor_lease *lease =
		container_of(request, struct ipor_lease, request);

	if (!err)
		err = ipor_lease_take(lease, reply);

	if (err == -EINVAL)
		lease->join->done(lease->join, err,
				  be16_to_cpu(reply->mad_hdr.status), NULL);
	else if (lease->seconds)
		/* A member stays one while the daemon is away. */
		ipor_lease_schedule(lease);
	else
		lease->join->done(lease->join, err, 0, NULL);
}

static void ipor_lease_renew(struct work_struct *work)
{
	struct ipor_lease *lease =
		container_of(work, struct ipor_lease, renewal.work);

	if (!READ_ONCE(lease->leaving) && ipor_mad_send(&lease->request))
		ipor_lease_schedule(lease);
}

static u32 ipor_lease_hash(const struct ipor_join *join)
{
	return ipv6_addr_hash(ipor_gid_addr(&join->request.mgid));
}

static bool ipor_lease_is_shared(const struct ipor_join *join)
{
	struct ipor_sa_port *port = ipor_sa_client_of(join->binding)->port;
	const struct ipor_config *config = join->binding->config;
	const struct ib_sa_mcmember_rec *ours = &join->request;
	struct ipor_lease *lease;

	lockdep_assert_held(&port->lock);
	hash_for_each_possible(port->leases, lease, node,
			       ipor_lease_hash(join)) {
		const struct ipor_config *other = lease->join->binding->config;
		const struct ib_sa_mcmember_rec *theirs = &lease->join->request;

		if (other->underlay == config->underlay &&
		    ipv6_addr_equal(&other->sa, &config->sa) &&
		    !memcmp(&theirs->mgid, &ours->mgid, sizeof(ours->mgid)) &&
		    !memcmp(&theirs->port_gid, &ours->port_gid,
			    sizeof(ours->port_gid)) &&
		    theirs->join_state == ours->join_state)
			return true;
	}
	return false;
}

static void ipor_sa_leave(struct ipor_join *join)
{
	struct ipor_sa_port *port = ipor_sa_client_of(join->binding)->port;
	struct ipor_lease *lease = join->priv;
	struct ipor_mad_message message;

	/* A renewal sends a request, whose answer queues another renewal. */
	WRITE_ONCE(lease->leaving, true);
	cancel_delayed_work_sync(&lease->renewal);
	ipor_mad_cancel(&lease->request);
	cancel_delayed_work_sync(&lease->renewal);

	/* If this Delete is lost, the lease runs out instead. */
	ipor_lease_fill_message(join, IB_SA_METHOD_DELETE, IPOR_LEAVE_MASK,
				&message);
	mutex_lock(&port->lock);
	hash_del(&lease->node);
	if (!ipor_lease_is_shared(join))
		ipor_mad_send_once(lease->request.channel, &message);
	mutex_unlock(&port->lock);
	kfree(lease);
}

static int ipor_sa_join(struct ipor_join *join)
{
	struct ipor_sa_port *port = ipor_sa_client_of(join->binding)->port;
	struct ipor_lease *lease;
	int err;

	lease = kzalloc(sizeof(*lease), GFP_KERNEL);
	if (!lease)
		return -ENOMEM;

	join->priv = lease;
	lease->join = join;
	INIT_DELAYED_WORK(&lease->renewal, ipor_lease_renew);
	lease->request.channel = &ipor_sa_client_of(join->binding)->channel;
	lease->request.done = ipor_lease_done;
	ipor_lease_fill_message(join, IB_MGMT_METHOD_SET,
				join->mask & ~IPOR_LEFT_TO_DOMAIN,
				&lease->request.message);

	mutex_lock(&port->lock);
	hash_add(port->leases, &lease->node, ipor_lease_hash(join));
	mutex_unlock(&port->lock);

	err = ipor_mad_send(&lease->request);
	if (err)
		ipor_sa_leave(join);
	return err;
}

/*
 * The daemon gives the path's parameters, and IP routing its next hop. That may
 * wait for ib_addr's workqueue, which ib_mad's, being WQ_MEM_RECLAIM, must not.
 */
static void ipor_sa_query_route(struct work_struct *work)
{
	struct ipor_sa_query *request =
		container_of(work, struct ipor_sa_query, routing);
	int err = ipor_roce_resolve(request->query, &request->route);

	if (err)
		request->query->done(request->query, err);
}

static void ipor_sa_query_done(struct ipor_mad_request *request, int err,
			       const struct ib_sa_mad *reply)
{
	struct ipor_sa_query *own =
		container_of(request, typeof(*own), request);
	struct ipor_query *query = own->query;
	struct sa_path_rec *path = &query->path;

	if (!err)
		err = ipor_sa_read_path(reply, path);
	if (err) {
		query->done(query, err);
		return;
	}

	path->mtu = min(path->mtu, query->binding->record.mtu);
	path->rate = ipor_sa_rate_limit(query->binding, path->rate);
	queue_work(system_dfl_wq, &own->routing);
}

static int ipor_sa_resolve(struct ipor_query *query)
{
	struct ipor_sa_query *path;
	struct ipor_mad_request *request;
	int err;

	path = kzalloc(sizeof(*path), GFP_KERNEL);
	if (!path)
		return -ENOMEM;

	query->priv = path;
	path->query = query;
	INIT_WORK(&path->routing, ipor_sa_query_route);
	request = &path->request;
	request->channel = &ipor_sa_client_of(query->binding)->channel;
	if (query->next_hop_only) {
		queue_work(system_dfl_wq, &path->routing);
		return 0;
	}

	request->done = ipor_sa_query_done;
	request->message.method = IB_MGMT_METHOD_GET;
	request->message.attribute = IB_SA_ATTR_PATH_REC;
	request->message.mask = query->mask;
	ib_sa_pack_path(&query->path, request->message.record);

	err = ipor_mad_send(request);
	if (err)
		kfree(path);
	return err;
}

static void ipor_sa_release(struct ipor_query *query)
{
	struct ipor_sa_query *path = query->priv;

	ipor_mad_cancel(&path->request);
	cancel_work_sync(&path->routing);
	rdma_addr_cancel(&path->route);
	kfree(path);
}

/* As a u32, SPEED_UNKNOWN is higher than any rate. */
static u32 ipor_underlay_mbps(struct net_device *underlay)
{
	struct ethtool_link_ksettings settings;
	int err;

	rtnl_lock();
	err = __ethtool_get_link_ksettings(underlay, &settings);
	rtnl_unlock();
	return err ? SPEED_UNKNOWN : settings.base.speed;
}

static struct ipor_sa_port *ipor_sa_port_create(struct ipor_ctx *ctx)
{
	struct ipor_sa_port *port;
	int err;

	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port)
		return ERR_PTR(-ENOMEM);

	mutex_init(&port->lock);
	err = ipor_mad_agent_register(&port->agent, ctx);
	if (err) {
		kfree(port);
		return ERR_PTR(err);
	}
	port->owner = ctx->port;
	list_add(&port->node, &ipor_sa_ports);
	return port;
}

static struct ipor_sa_port *ipor_sa_port_get(struct ipor_ctx *ctx)
{
	struct ipor_sa_port *port;

	mutex_lock(&ipor_sa_ports_lock);
	list_for_each_entry(port, &ipor_sa_ports, node)
		if (port->owner == ctx->port)
			goto found;
	port = ipor_sa_port_create(ctx);
found:
	if (!IS_ERR(port))
		port->users++;
	mutex_unlock(&ipor_sa_ports_lock);
	return port;
}

static void ipor_sa_port_put(struct ipor_sa_port *port)
{
	bool last;

	mutex_lock(&ipor_sa_ports_lock);
	last = !--port->users;
	if (last)
		list_del(&port->node);
	mutex_unlock(&ipor_sa_ports_lock);
	if (!last)
		return;

	ipor_mad_agent_unregister(&port->agent);
	kfree(port);
}

static void *ipor_sa_open(const struct ipor_binding *binding)
{
	struct ipor_sa_client *client;
	struct ipor_sa_port *port;

	port = ipor_sa_port_get(binding->ctx);
	if (IS_ERR(port))
		return port;

	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client) {
		ipor_sa_port_put(port);
		return ERR_PTR(-ENOMEM);
	}

	client->port = port;
	client->port_mbps = ipor_underlay_mbps(binding->config->underlay);
	ipor_mad_channel_init(&client->channel, binding, &port->agent);
	return client;
}

static void ipor_sa_close(const struct ipor_binding *binding)
{
	struct ipor_sa_client *client = ipor_sa_client_of(binding);

	ipor_sa_port_put(client->port);
	kfree(client);
}

const struct ipor_fabric ipor_fabric_ipor_sa = {
	.max_requests	= 16,
	.open		= ipor_sa_open,
	.close		= ipor_sa_close,
	.join		= ipor_sa_join,
	.leave		= ipor_sa_leave,
	.resolve	= ipor_sa_resolve,
	.release	= ipor_sa_release,
};
