# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Hosts a and b. Host b exports $TMP/export by NFS, over TCP and on RDMA's port 20049.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "${BASH_SOURCE[0]}")/ib.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

start_nfs_server()
{
	unpack nfs-kernel-server
	modprobe -a nfsd nfsv3 rpcrdma
	empty_folders /var/lib/nfs /run/rpcbind "$TMP"/export
	mkdir "$TMP/mount"
	touch /var/lib/nfs/{etab,rmtab}
	start_subnet auto auto

	id _rpc || useradd --system _rpc
	spawn on b rpcbind -f
	wait_for listening b tcp 111
	nsenter --net=/run/netns/ipor-b mount -t nfsd nfsd /proc/fs/nfsd
	defer umount /proc/fs/nfsd
	exportfs -io rw,insecure,no_root_squash,no_subtree_check,fsid=1 "*:$TMP/export"
	spawn on b rpc.mountd --foreground --port 20048
	on b rpc.nfsd --no-nfs-version 4 --rdma=20049 2
	defer on b rpc.nfsd 0
}
