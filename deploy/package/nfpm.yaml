# Paths are from the staging directory that ./build fills.
name: pfcd
arch: ${PACKAGE_ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
release: "1"
section: net
priority: optional
maintainer: pfcd maintainers
description: |-
  Send, honor and measure PFC and PAUSE frames
  pfcd tests lossless Ethernet from a plain Linux server. It sends IEEE
  802.1Qbb PFC and 802.3x PAUSE frames on time, sends traffic that honors them,
  and measures both, from the command line or as a service with Prometheus
  metrics. As installed, the service sends nothing.

contents:
  - {src: tree/bin/pfcd, dst: /usr/bin/pfcd}
  - {src: tree/bin/pfcd-otg, dst: /usr/bin/pfcd-otg}
  - {src: tree/share/pfcd/pfcd.yaml, dst: /etc/pfcd/pfcd.yaml, type: config|noreplace}
  - {dst: /etc/pfcd, type: dir}
  - {src: tree/lib/systemd/system/pfcd.service, dst: /usr/lib/systemd/system/pfcd.service}
  - {src: tree/lib/systemd/system/pfcd-otg.service, dst: /usr/lib/systemd/system/pfcd-otg.service}
  - {src: tree/lib/sysusers.d/pfcd.conf, dst: /usr/lib/sysusers.d/pfcd.conf}
  - {src: tree/share/pfcd, dst: /usr/share/pfcd, type: tree}
  - {src: tree/share/doc/pfcd, dst: /usr/share/doc/pfcd, type: tree}
  - {src: tree/share/man/man1/*, dst: /usr/share/man/man1/}
  - {src: tree/share/bash-completion/completions/pfcd, dst: /usr/share/bash-completion/completions/pfcd}
  - {src: tree/share/fish/vendor_completions.d/pfcd.fish, dst: /usr/share/fish/vendor_completions.d/pfcd.fish}
  - {src: tree/share/zsh/site-functions/_pfcd, dst: /usr/share/zsh/vendor-completions/_pfcd, packager: deb}
  - {src: tree/share/zsh/site-functions/_pfcd, dst: /usr/share/zsh/site-functions/_pfcd, packager: rpm}

overrides:
  deb:
    depends: ["systemd | systemd-standalone-sysusers | systemd-sysusers"]
    scripts: {postinstall: deb/postinst, preremove: deb/prerm, postremove: deb/postrm}
  rpm:
    depends: [systemd]
    scripts: {postinstall: rpm/post, preremove: rpm/preun, postremove: rpm/postun}

rpm:
  # The default is the name of the machine that builds.
  buildhost: localhost
