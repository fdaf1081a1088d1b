// SPDX-License-Identifier: GPL-2.0
/* Which of an HCA's QPs receive which multicast groups. */
#include <linux/jhash.h>

#include "verbs.h"

struct softib_attachment {
	struct hlist_node node;
	struct rcu_head rcu;
	union ib_gid mgid;
	u16 mlid;
	struct softib_qp *qp;
};

static u32 group_hash(const union ib_gid *mgid)
{
	return jhash(mgid, sizeof(*mgid), 0);
}

static bool in_group(const struct softib_attachment *entry,
		     const union ib_gid *mgid, u16 mlid)
{
	return entry->mlid == mlid && !memcmp(&entry->mgid, mgid, sizeof(*mgid));
}

void softib_mcast_receive(struct softib_port *port,
			  const struct softib_datagram *packet)
{
	const union ib_gid *mgid = &packet->address->grh.dgid;
	struct softib_attachment *entry;

	hash_for_each_possible_rcu(port->hca->attachments, entry, node,
				   group_hash(mgid)) {
		struct softib_qp *qp = entry->qp;

		if (qp == packet->sender &&
		    (qp->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK))
			continue;
		if (qp->port == port && in_group(entry, mgid, packet->address->ib.dlid))
			softib_ud_receive(qp, packet);
	}
}

/* Returns the QP's attachment to the group, and counts all of the group's. */
static struct softib_attachment *find(struct softib_qp *qp,
				      const union ib_gid *mgid, u16 mlid,
				      unsigned int *members)
{
	struct softib_attachment *entry, *found = NULL;

	lockdep_assert_held(&qp->hca->mcast_lock);
	*members = 0;
	hash_for_each_possible(qp->hca->attachments, entry, node, group_hash(mgid)) {
		if (!in_group(entry, mgid, mlid))
			continue;
		++*members;
		if (entry->qp == qp)
			found = entry;
	}
	return found;
}

static int attach(struct softib_qp *qp, const union ib_gid *mgid, u16 mlid)
{
	const struct softib_limits *limits = &softib_config.limits;
	struct softib_attachment *entry;
	struct softib_hca *hca = qp->hca;
	unsigned int members;

	if (softib_verb_fails())
		return -ENOMEM;
	if (find(qp, mgid, mlid, &members))
		return 0;
	if (members == limits->qps_per_group ||
	    (!members && hca->groups == limits->groups)) {
		softib_refuse(hca, "one more attachment to %pI6c", mgid);
		return -ENOMEM;
	}
	entry = kmalloc(sizeof(*entry), GFP_KERNEL);
	if (!entry)
		return -ENOMEM;
	entry->mgid = *mgid;
	entry->mlid = mlid;
	entry->qp = qp;
	hash_add_rcu(hca->attachments, &entry->node, group_hash(mgid));
	hca->groups += !members;
	return 0;
}

static int softib_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid)
{
	struct softib_qp *qp = to_qp(ibqp);
	int err;

	mutex_lock(&qp->hca->mcast_lock);
	err = attach(qp, mgid, mlid);
	mutex_unlock(&qp->hca->mcast_lock);
	return err;
}

static int softib_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid)
{
	struct softib_qp *qp = to_qp(ibqp);
	struct softib_attachment *entry;
	unsigned int members;
	int err = -EINVAL;

	mutex_lock(&qp->hca->mcast_lock);
	entry = find(qp, mgid, mlid, &members);
	if (entry) {
		hash_del_rcu(&entry->node);
		kfree_rcu(entry, rcu);
		qp->hca->groups -= members == 1;
		err = 0;
	}
	mutex_unlock(&qp->hca->mcast_lock);
	return err;
}

const struct ib_device_ops softib_mcast_ops = {
	.attach_mcast = softib_attach_mcast,
	.detach_mcast = softib_detach_mcast,
};
