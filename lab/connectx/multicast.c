// SPDX-License-Identifier: GPL-2.0
/* Which QPs are attached to which groups. */
#include "hca.h"

static void release_qp(void *member)
{
	struct qp *qp = member;

	qp->object.users--;
}

static int compare_gids(const void *a, const void *b, void *unused)
{
	return memcmp(a, b, sizeof(union ibv_gid));
}

void multicast_init(struct hca *hca)
{
	hca->groups = g_tree_new_full(compare_gids, NULL, g_free,
				      (GDestroyNotify)g_ptr_array_unref);
}

enum command_status multicast_attach(struct command *cmd)
{
	const u8 *mgid = AT(attach_to_mcg_in, cmd->in, multicast_gid);
	GPtrArray *members = g_tree_lookup(cmd->hca->groups, mgid);
	struct qp *qp = command_object(cmd, QP);

	if (!qp)
		return STATUS_BAD_RESOURCE;
	if (!members) {
		members = g_ptr_array_new_with_free_func(release_qp);
		g_tree_insert(cmd->hca->groups, g_memdup2(mgid, sizeof(union ibv_gid)), members);
	}
	if (g_ptr_array_find(members, qp, NULL))
		return STATUS_OK;
	if (members->len == MAX_QPS_PER_GROUP)
		return STATUS_OVER_LIMIT;
	qp->object.users++;
	g_ptr_array_add(members, qp);
	return STATUS_OK;
}

enum command_status multicast_detach(struct command *cmd)
{
	const u8 *mgid = AT(detach_from_mcg_in, cmd->in, multicast_gid);
	GPtrArray *members = g_tree_lookup(cmd->hca->groups, mgid);
	struct qp *qp = command_object(cmd, QP);

	if (!qp)
		return STATUS_BAD_RESOURCE;
	if (!members || !g_ptr_array_remove(members, qp))
		return refuse(cmd->hca, STATUS_BAD_PARAMETER, "QP %#x is not in that group",
			      qp->object.number);
	if (!members->len)
		g_tree_remove(cmd->hca->groups, mgid);
	return STATUS_OK;
}

void multicast_receive(struct hca *hca, const struct packet *packet)
{
	GPtrArray *members = g_tree_lookup(hca->groups, &packet->h.grh.dgid);

	if (!members || packet->h.type != UD_SEND || packet->h.dqpn != MULTICAST_QPN)
		return;
	for (unsigned int i = 0; i < members->len; i++) {
		struct qp *qp = members->pdata[i];

		if (qp->object.number != packet->blocked_qpn)
			ud_receive(qp, packet);
	}
}
