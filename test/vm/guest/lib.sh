# shellcheck shell=bash
# What the guest's checks share. eth0 and eth1 are the two ends of one link.

# shellcheck source=../../report.sh
source report.sh

config=/etc/pfcd/pfcd.yaml
drop_ins=/etc/systemd/system/pfcd.service.d

# Filters for PFC frames that address priority 3.
pfc3='ether[14:2] = 0x0101 and ether[17] & 8 != 0'
# shellcheck disable=SC2034 # for the checks
xoff="$pfc3 and ether[24:2] != 0" xon="$pfc3 and ether[24:2] = 0"

# reset undoes what an earlier check left behind.
reset() {
  [[ -e $config ]] || return 0
  systemctl stop pfcd
  systemctl reset-failed pfcd 2>/dev/null || true
  cp /usr/share/pfcd/pfcd.yaml "$config"
  if [[ -d $drop_ins ]]; then
    rm -r "$drop_ins"
    systemctl daemon-reload
  fi
}

# eventually COMMAND… retries for up to 40 s, since emulation is slow.
eventually() {
  local deadline=$((SECONDS + 40))
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.3
  done
}

unit() { systemctl show pfcd --value --property="$1"; }
otg_unit() { systemctl show pfcd-otg --value --property="$1"; }
unit_is() { [[ $(unit "$1") == "$2" ]]; }
runs_again_after() { unit_is SubState running && ! unit_is MainPID "$1"; }
status() { pfcd ctl --json status "${@:2}" | jq -r "$1"; }
metric() { curl -fsS --max-time 10 http://127.0.0.1:8808/metrics | awk -v series="$1" '$1 == series { print $2 }'; }

# start_holding starts the service with a job "hold" that pauses priority 3 from eth0.
start_holding() {
  cat >"$config" <<END
jobs:
  - name: hold
    send: {interface: [eth0], priority: [3], hold: true, duration: 120s}
ports:
  - {interface: eth0, pfc: [3]}
END
  systemctl start pfcd
}

# The witness is tcpdump at the far end, so that pfcd does not vouch for itself.
start_witness() {
  rm -f /tmp/witness.{pcap,log}
  timeout 400 tcpdump -i eth1 -Q in -Z root --immediate-mode -s 128 -U -w /tmp/witness.pcap 2>/tmp/witness.log &
  witness=$!
  eventually grep -qs listening /tmp/witness.log
}

stop_witness() {
  sleep 1
  kill "$witness"
  wait "$witness" || true
}

# witnessed FILTER prints the time of each matching frame.
witnessed() { tcpdump -r /tmp/witness.pcap -tt -nq "$1" 2>/dev/null | awk '/^[0-9]/ { print $1 }'; }
witnessed_count() { witnessed "$1" | wc -l; }
witnessed_any() { (($(witnessed_count "$1") > 0)); }

link_is_held() {
  timeout 10 tcpdump -i eth1 -Q in --immediate-mode -c 10 -w /dev/null -Z root "ether proto 0x8808 and $xoff"
}

check_exposure() {
  local level
  level=$(systemd-analyze security pfcd.service | sed -n 's/.*Overall exposure level[^:]*: \([0-9.]*\).*/\1/p')
  check "systemd-analyze security gives $level, at most 2.0" systemd-analyze security --threshold=20 pfcd.service
}
