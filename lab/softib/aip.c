// SPDX-License-Identifier: GPL-2.0
/* The life of an AIP netdev, which borrows a verbs QP from the ULP. */
#include <linux/wait_bit.h>

#include "aip.h"

static u32 address_qpn(const struct net_device *dev)
{
	return be32_to_cpup((const __be32 *)dev->dev_addr) & IB_QPN_MASK;
}

/* rdmavt cannot look up a QP that is in RESET. */
static struct softib_qp *qp_hold(struct softib_aip *aip)
{
	struct softib_qp *qp;

	rcu_read_lock();
	qp = xa_load(&aip->port->hca->qps, address_qpn(aip->dev));
	if (qp && READ_ONCE(qp->state) != IB_QPS_RESET)
		atomic_inc(&qp->holds);
	else
		qp = NULL;
	rcu_read_unlock();
	return qp;
}

static void qp_release(struct softib_qp *qp)
{
	if (atomic_dec_and_test(&qp->holds))
		wake_up_var(&qp->holds);
}

static void free_stats(struct net_device *dev)
{
	if (COMPAT_HFI1_OWNS_TSTATS) {
		free_percpu(dev->tstats);
		dev->tstats = NULL;
	}
}

/* Receiving follows the QPN that the ULP's ndo_init leaves in the address. */
static int aip_init(struct net_device *dev)
{
	struct softib_aip *aip = netdev_priv(dev);
	int err;

	if (COMPAT_HFI1_OWNS_TSTATS) {
		dev->tstats = netdev_alloc_pcpu_stats(struct pcpu_sw_netstats);
		if (!dev->tstats)
			return -ENOMEM;
	}
	err = aip->ulp_ops->ndo_init(dev);
	if (!err) {
		err = xa_insert(&aip->port->hca->netdevs, address_qpn(dev), aip,
				GFP_KERNEL);
		if (err)
			aip->ulp_ops->ndo_uninit(dev);
	}
	if (err)
		free_stats(dev);
	return err;
}

static void aip_uninit(struct net_device *dev)
{
	struct softib_aip *aip = netdev_priv(dev);
	struct softib_hca *hca = aip->port->hca;
	struct softib_aip *entry;
	unsigned long qpn;

	xa_for_each(&hca->netdevs, qpn, entry) {
		if (entry != aip)
			continue;
		/* hfi1 would go on delivering to the freed netdev. */
		if (qpn != address_qpn(dev))
			softib_violation(hca, "%s no longer has QPN %#lx", dev->name, qpn);
		xa_erase(&hca->netdevs, qpn);
	}
	synchronize_net();
	free_stats(dev);
	aip->ulp_ops->ndo_uninit(dev);
}

static int aip_open(struct net_device *dev)
{
	struct softib_aip *aip = netdev_priv(dev);
	struct softib_qp *qp;
	int err;

	if (aip->qp)
		return softib_violation(aip->port->hca, "%s is opened twice", dev->name);
	err = aip->ulp_ops->ndo_open(dev);
	if (err)
		return err;
	qp = qp_hold(aip);
	if (!qp) {
		aip->ulp_ops->ndo_stop(dev);
		return -EINVAL;
	}
	softib_aip_rx_start(aip);
	/* Pairs with softib_aip_receive(), which needs the queues ready. */
	smp_store_release(&aip->qp, qp);
	softib_aip_tx_start(aip);
	return 0;
}

/* The ULP hears of a stop only after an open that succeeded. */
static int aip_stop(struct net_device *dev)
{
	struct softib_aip *aip = netdev_priv(dev);
	struct softib_qp *qp = aip->qp;

	if (!qp)
		return 0;
	softib_aip_tx_stop(aip);
	WRITE_ONCE(aip->qp, NULL);
	synchronize_net();
	softib_aip_rx_stop(aip);
	qp_release(qp);
	return aip->ulp_ops->ndo_stop(dev);
}

static const struct net_device_ops aip_netdev_ops = {
	.ndo_init = aip_init,
	.ndo_uninit = aip_uninit,
	.ndo_open = aip_open,
	.ndo_stop = aip_stop,
	.ndo_get_stats64 = COMPAT_HFI1_OWNS_TSTATS ? dev_get_tstats64 : NULL,
};

static int change_group(struct softib_aip *aip, union ib_gid *mgid, u16 mlid,
			int (*verb)(struct ib_qp *, union ib_gid *, u16),
			const u32 *qkey)
{
	struct softib_qp *qp = qp_hold(aip);
	int err;

	if (!qp)
		return -EINVAL;
	/* This Q_Key is only for sending. The QP's own is left to the ULP. */
	if (qkey)
		WRITE_ONCE(aip->qkey, *qkey);
	err = verb(&qp->ibqp, mgid, mlid);
	qp_release(qp);
	return err;
}

static int aip_attach(struct net_device *dev, struct ib_device *ibdev,
		      union ib_gid *mgid, u16 mlid, int set_qkey, u32 qkey)
{
	return change_group(netdev_priv(dev), mgid, mlid, ib_attach_mcast,
			    set_qkey ? &qkey : NULL);
}

static int aip_detach(struct net_device *dev, struct ib_device *ibdev,
		      union ib_gid *mgid, u16 mlid)
{
	return change_group(netdev_priv(dev), mgid, mlid, ib_detach_mcast, NULL);
}

/* The P_Key is read once, so a later change of the table goes unnoticed. */
static void aip_set_id(struct net_device *dev, int index)
{
	struct softib_aip *aip = netdev_priv(dev);

	if ((u16)index < softib_config.limits.pkeys)
		WRITE_ONCE(aip->pkey, READ_ONCE(aip->port->pkeys[(u16)index]));
}

static void aip_destroy(struct net_device *dev)
{
	struct softib_aip *aip = netdev_priv(dev);

	if (aip->rings)
		softib_aip_tx_exit(aip);
	else
		softib_violation(aip->port->hca, "%s is destroyed twice", dev->name);
}

static int aip_setup(struct ib_device *ibdev, u32 port_num,
		     struct net_device *dev, void *param)
{
	struct softib_aip *aip = netdev_priv(dev);
	int err;

	aip->dev = dev;
	aip->ulp_ops = dev->netdev_ops;
	aip->port = &to_hca(ibdev)->ports[port_num - 1];
	err = softib_aip_tx_init(aip);
	if (err)
		return err;
	aip_set_id(dev, 0);

	aip->rn.hca = ibdev;
	aip->rn.port_num = port_num;
	aip->rn.mtu = dev->mtu;
	aip->rn.set_id = aip_set_id;
	aip->rn.attach_mcast = aip_attach;
	aip->rn.detach_mcast = aip_detach;
	aip->rn.send = softib_aip_send;
	aip->rn.tx_timeout = softib_aip_tx_timeout;

	compat_request_tstats(dev);
	dev->needs_free_netdev = true;
	dev->priv_destructor = aip_destroy;
	dev->netdev_ops = &aip_netdev_ops;
	return 0;
}

static int aip_get_params(struct ib_device *ibdev, u32 port_num,
			  enum rdma_netdev_t type,
			  struct rdma_netdev_alloc_params *params)
{
	if (type != RDMA_NETDEV_IPOIB)
		return -EOPNOTSUPP;
	if (!rdma_is_port_valid(ibdev, port_num))
		return -EINVAL;
	*params = (struct rdma_netdev_alloc_params){
		.sizeof_priv = sizeof(struct softib_aip),
		.txqs = SOFTIB_AIP_TX_QUEUES,
		.rxqs = SOFTIB_AIP_RX_QUEUES,
		.initialize_rdma_netdev = aip_setup,
	};
	return 0;
}

const struct ib_device_ops softib_aip_ops = {
	.rdma_netdev_get_params = aip_get_params,
};
