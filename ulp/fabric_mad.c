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

#include "compat.h"
#include "mad.h"
#include "roce.h"
#include "sa_record.h"
#include "ulp.h"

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

/* A link's, from open() to close() */
struct ipor_sa_client {
	struct ipor_mad_channel	channel;
	u32			port_mbps;
};

struct ipor_lease {
	struct ipor_mad_request	request;
	struct ipor_join	*join;
	struct hlist_node	node;
	struct delayed_work	renewal;
	bool			ending;

	/* Used by one round of the request at a time */
	unsigned int		seconds;	/* 0 until first granted */
	struct ipor_mcmember	granted;
};

struct ipor_path_request {
	struct ipor_mad_request	request;
	struct ipor_query	*query;
};

/*
 * The daemon knows ports, not links, so only a port's last link may leave.
 * The lock also keeps that Delete ahead of the next link's join.
 */
static DEFINE_HASHTABLE(ipor_leases, 10);
static DEFINE_MUTEX(ipor_leases_lock);

static struct ipor_sa_client *ipor_sa_client_of(const struct ipor_link *link)
{
	return link->fabric_priv;
}

/* An adapter may round a rate that it lacks far down, so ask only for real limits. */
static u8 ipor_mad_rate_limit(const struct ipor_link *link, u8 rate)
{
	int mbps = ib_rate_to_mbps(rate);

	if (mbps > 0 && mbps < ipor_sa_client_of(link)->port_mbps)
		return rate;
	return IB_RATE_PORT_CURRENT;
}

static void ipor_lease_phrase(const struct ipor_join *join, u8 method,
			      ib_sa_comp_mask mask, struct ipor_mad_question *question)
{
	*question = (struct ipor_mad_question){
		.method = method,
		.attribute = IB_SA_ATTR_MC_MEMBER_REC,
		.mask = mask,
	};
	ipor_sa_write_member(&join->request, (struct ipor_mcmember *)question->record);
}

/* The jitter keeps a subnet's hosts from renewing in step. */
static void ipor_lease_schedule(struct ipor_lease *lease)
{
	unsigned long term = lease->seconds * HZ;

	queue_delayed_work(system_dfl_wq, &lease->renewal,
			   term / 4 + get_random_u32_below(term / 12));
}

static int ipor_lease_take(struct ipor_lease *lease, const struct ib_sa_mad *reply)
{
	struct ib_sa_mcmember_rec record = lease->join->request;
	int err = ipor_sa_read_member(reply, &record);

	if (err)
		return err;

	record.rate = ipor_mad_rate_limit(lease->join->link, record.rate);
	if (!lease->seconds || memcmp(reply->data, &lease->granted, sizeof(lease->granted)))
		ipor_join_done(lease->join, 0, 0, &record);
	memcpy(&lease->granted, reply->data, sizeof(lease->granted));
	lease->seconds = ipor_sa_read_lease(reply);
	return 0;
}

static void ipor_lease_answered(struct ipor_mad_request *request, int err,
				const struct ib_sa_mad *reply)
{
	struct ipor_lease *lease = container_of(request, struct ipor_lease, request);

	if (!err)
		err = ipor_lease_take(lease, reply);

	if (err == -EINVAL)
		ipor_join_done(lease->join, err, be16_to_cpu(reply->mad_hdr.status), NULL);
	else if (lease->seconds)
		/* Silence takes nothing from a member. */
		ipor_lease_schedule(lease);
	else
		ipor_join_done(lease->join, err, 0, NULL);
}

static void ipor_lease_renew(struct work_struct *work)
{
	struct ipor_lease *lease = container_of(work, struct ipor_lease, renewal.work);

	if (!READ_ONCE(lease->ending) && ipor_mad_ask(&lease->request))
		ipor_lease_schedule(lease);
}

static u32 ipor_lease_hash(const struct ipor_join *join)
{
	return ipv6_addr_hash(ipor_gid_addr(&join->request.mgid));
}

static bool ipor_lease_is_shared(const struct ipor_join *join)
{
	const struct ipor_config *config = &join->link->config;
	const struct ib_sa_mcmember_rec *ours = &join->request;
	struct ipor_lease *lease;

	lockdep_assert_held(&ipor_leases_lock);
	hash_for_each_possible(ipor_leases, lease, node, ipor_lease_hash(join)) {
		const struct ipor_config *other = &lease->join->link->config;
		const struct ib_sa_mcmember_rec *theirs = &lease->join->request;

		if (other->underlay == config->underlay &&
		    ipv6_addr_equal(&other->sa, &config->sa) &&
		    !memcmp(&theirs->mgid, &ours->mgid, sizeof(ours->mgid)) &&
		    !memcmp(&theirs->port_gid, &ours->port_gid, sizeof(ours->port_gid)) &&
		    theirs->join_state == ours->join_state)
			return true;
	}
	return false;
}

static void ipor_mad_leave(struct ipor_join *join)
{
	struct ipor_lease *lease = join->priv;
	struct ipor_mad_question question;

	/* A renewal starts a request, whose answer queues a renewal: stop both. */
	WRITE_ONCE(lease->ending, true);
	cancel_delayed_work_sync(&lease->renewal);
	ipor_mad_cancel(&lease->request);
	cancel_delayed_work_sync(&lease->renewal);

	/* If this Delete is lost, the lease runs out instead. */
	ipor_lease_phrase(join, IB_SA_METHOD_DELETE, IPOR_LEAVE_MASK, &question);
	mutex_lock(&ipor_leases_lock);
	hash_del(&lease->node);
	if (!ipor_lease_is_shared(join))
		ipor_mad_tell(lease->request.channel, &question);
	mutex_unlock(&ipor_leases_lock);
	kfree(lease);
}

static int ipor_mad_join(struct ipor_join *join)
{
	struct ipor_lease *lease;
	int err;

	lease = kzalloc(sizeof(*lease), GFP_KERNEL);
	if (!lease)
		return -ENOMEM;

	join->priv = lease;
	lease->join = join;
	INIT_DELAYED_WORK(&lease->renewal, ipor_lease_renew);
	lease->request.channel = &ipor_sa_client_of(join->link)->channel;
	lease->request.answered = ipor_lease_answered;
	ipor_lease_phrase(join, IB_MGMT_METHOD_SET, join->mask & ~IPOR_LEFT_TO_DOMAIN,
			  &lease->request.question);

	mutex_lock(&ipor_leases_lock);
	hash_add(ipor_leases, &lease->node, ipor_lease_hash(join));
	mutex_unlock(&ipor_leases_lock);

	err = ipor_mad_ask(&lease->request);
	if (err)
		ipor_mad_leave(join);
	return err;
}

/* The daemon says how to send. Where to send is the IP network's business. */
static int ipor_path_take(struct ipor_query *query, const struct ib_sa_mad *reply)
{
	struct sa_path_rec *path = &query->path;
	int err = ipor_sa_read_path(reply, path);

	if (err)
		return err;

	path->mtu = min(path->mtu, query->link->record.mtu);
	path->rate = ipor_mad_rate_limit(query->link, path->rate);
	return ipor_roce_resolve(query);
}

static void ipor_path_answered(struct ipor_mad_request *request, int err,
			       const struct ib_sa_mad *reply)
{
	struct ipor_query *query = container_of(request, struct ipor_path_request,
						request)->query;

	if (!err)
		err = ipor_path_take(query, reply);
	if (err)
		ipor_query_done(query, err);
}

static int ipor_mad_resolve(struct ipor_query *query)
{
	struct ipor_path_request *path;
	struct ipor_mad_request *request;
	int err;

	path = kzalloc(sizeof(*path), GFP_KERNEL);
	if (!path)
		return -ENOMEM;

	query->priv = path;
	path->query = query;
	request = &path->request;
	request->channel = &ipor_sa_client_of(query->link)->channel;
	request->answered = ipor_path_answered;
	request->question.method = IB_MGMT_METHOD_GET;
	request->question.attribute = IB_SA_ATTR_PATH_REC;
	request->question.mask = query->mask;
	ib_sa_pack_path(&query->path, request->question.record);

	err = ipor_mad_ask(request);
	if (err)
		kfree(path);
	return err;
}

static void ipor_mad_release(struct ipor_query *query)
{
	struct ipor_path_request *path = query->priv;

	ipor_mad_cancel(&path->request);
	ipor_roce_release(query);
	kfree(path);
}

/* An unknown speed, SPEED_UNKNOWN, reads as the highest. */
static u32 ipor_underlay_mbps(struct net_device *underlay)
{
	struct ethtool_link_ksettings settings;
	int err;

	rtnl_lock();
	err = __ethtool_get_link_ksettings(underlay, &settings);
	rtnl_unlock();
	return err ? SPEED_UNKNOWN : settings.base.speed;
}

static int ipor_sa_client_open(struct ipor_link *link)
{
	struct ipor_sa_client *client;
	int err;

	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;

	client->port_mbps = ipor_underlay_mbps(link->config.underlay);
	err = ipor_mad_open(&client->channel, link);
	if (err)
		kfree(client);
	else
		link->fabric_priv = client;
	return err;
}

static void ipor_sa_client_close(struct ipor_link *link)
{
	struct ipor_sa_client *client = ipor_sa_client_of(link);

	ipor_mad_close(&client->channel);
	kfree(client);
}

const struct ipor_fabric ipor_fabric_mad = {
	.turns		= 16,
	.open		= ipor_sa_client_open,
	.close		= ipor_sa_client_close,
	.join		= ipor_mad_join,
	.leave		= ipor_mad_leave,
	.resolve	= ipor_mad_resolve,
	.release	= ipor_mad_release,
};
