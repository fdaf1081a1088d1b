# SPDX-License-Identifier: GPL-2.0
# "make rpm" builds this, and defines the version.

# Debian's rpm has no such macro.
%{!?_unitdir: %global _unitdir /usr/lib/systemd/system}
%global debug_package %{nil}

Name:           ipor
Version:        %{ipor_version}
Release:        1%{?dist}
Summary:        IP over RDMA network driver
License:        GPL-2.0-only
Source0:        %{name}-%{version}.tar
BuildRequires:  gcc make pkgconfig(json-c) pkgconfig(libibumad) pkgconfig(libmnl)

%description
IPoR carries IP over InfiniBand, Omni-Path and RoCE ports.

%package dkms
Summary:        IP over RDMA network driver (DKMS source)
BuildArch:      noarch
Requires:       dkms
Requires(post): dkms
Requires(preun): dkms
Recommends:     ipor-tools

%description dkms
IPoR carries IP over InfiniBand, Omni-Path and RoCE ports. It speaks IPoIB on
the wire, and can run beside the kernel's ib_ipoib or in its place.

DKMS builds the module for each kernel whose headers are installed.

%package dropin-dkms
Summary:        IP over RDMA network driver in place of ib_ipoib (DKMS source)
BuildArch:      noarch
Requires:       ipor-dkms = %{version}-%{release}
Requires(post): dkms ipor-dkms
Requires(preun): dkms

%description dropin-dkms
A small module named ib_ipoib, which overrides the kernel's. Whatever loads
ib_ipoib then gets IPoR, with the same links and files.

%package tools
Summary:        IP over RDMA network driver (tools)
Requires:       (iproute or iproute2) iputils findutils gawk util-linux

%description tools
The plugin that teaches "ip link" IPoR's options, the commands ipor and
ipor-check, and ipor-sa, an optional subnet administrator for RoCE.

%prep
%setup -q

%build
%make_build tools

%install
make install-tools DESTDIR=%{buildroot} prefix=%{_prefix} sbindir=%{_sbindir} \
	docdir=%{_docdir}/ipor-tools/examples unitdir=%{_unitdir} IP_LIB_DIR=%{_libdir}/ip
install -m 644 CHANGELOG %{buildroot}%{_docdir}/ipor-tools
mkdir -p %{buildroot}/usr/src/ipor-%{version}
cp -r --parents Kbuild dkms.conf include net ulp tools/packaging/keep-symvers \
	%{buildroot}/usr/src/ipor-%{version}
cp -r dropin %{buildroot}/usr/src/ipor-dropin-%{version}

# A host may lack the running kernel's headers, which must not fail the transaction.
%post dkms
dkms add -m ipor -v %{version} --rpm_safe_upgrade
dkms install --force -m ipor -v %{version} || :

%preun dkms
dkms remove -m ipor -v %{version} --all --rpm_safe_upgrade || :

%post dropin-dkms
dkms add -m ipor-dropin -v %{version} --rpm_safe_upgrade
dkms install --force -m ipor-dropin -v %{version} || :

%preun dropin-dkms
dkms remove -m ipor-dropin -v %{version} --all --rpm_safe_upgrade || :

%files dkms
%doc CHANGELOG
/usr/src/ipor-%{version}

%files dropin-dkms
/usr/src/ipor-dropin-%{version}

%files tools
%license COPYING
%{_docdir}/ipor-tools
%{_sbindir}/ipor*
%{_libdir}/ip/link_ipor.so
%{_unitdir}/ipor-sa.service
%{_mandir}/man[48]/ipor*
%{_datadir}/bash-completion/completions/ipor*
