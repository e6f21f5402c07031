# The pfcd service. As it stands, this file names no port and sends nothing.
# To use an example, take the "#" off the front of its lines. Then:
#
#   pfcd check-config
#   sudo systemctl reload pfcd
#
# The manual is /usr/share/doc/pfcd/docs/service.md.

# Where /metrics and /healthz are served: 0.0.0.0:8808 for other hosts too, or off.
#metrics: 127.0.0.1:8808

# The socket of "pfcd ctl". The systemd unit expects it here.
#control: /run/pfcd/control.sock

# Ports are watched for as long as the service runs, which sends nothing.
#ports:
#  - interface: eth1
#    pfc: [3, 4]          # these priorities have metrics before their first pause
#  - interface: eth2
#    speed: 100G          # default: the link's
#    pfc: [3]
#    classify: dscp       # default: pcp

# Jobs start with the service, and again whenever it restarts. "pfcd ctl start"
# adds more. A job is a command, and its keys are that command's flags.
#jobs:
#  # Pause priority 3 for 60 % of every millisecond. This can stall a network.
#  - name: storm
#    send:
#      interface: [eth1]
#      priority: [3]
#      duty: 60%
#      period: 1ms
#      duration: 10s      # required; may be "forever"
#
#  # Send traffic that honors pauses.
#  - name: load
#    respond:
#      interface: [eth2]
#      pfc: [3]
#      flow:
#        - {dscp: 26, rate: 1G, size: 1500}
#
#  # Record a minute of eth1. The service can write only in /var/lib/pfcd.
#  - name: record
#    watch:
#      interface: [eth1]
#      duration: 60s
#      write: /var/lib/pfcd/eth1.pcapng
#      snaplen: 128
