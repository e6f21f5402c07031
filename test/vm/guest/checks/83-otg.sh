# shellcheck shell=bash disable=SC2154
# pfcd-otg is off until it is enabled. It then drives the service from its sandbox, also after an upgrade.

otg() { curl -fsSk --max-time 30 -H 'Content-Type: application/json' "https://127.0.0.1:8443/$1" -d "$2"; }
frames_sent_are() { [[ $(otg monitor/metrics '{"choice": "flow"}' | jq -r '.flow_metrics[0].frames_tx') == "$1" ]]; }

# storm DURATION starts a flow of pause frames on eth0.
storm() {
  otg config '{
    "ports": [{"name": "p", "location": "eth0"}],
    "layer1": [{"name": "l", "port_names": ["p"], "speed": "speed_10_fd_mbps"}],
    "flows": [{"name": "storm", "tx_rx": {"port": {"tx_name": "p"}}, "rate": {"pps": "10"}, "duration": '"$1"',
      "packet": [{"pfcpause": {"class_enable_vector": {"value": 8}, "pause_class_3": {"value": 65535}}}]}]
  }' && otg control/state '{"traffic": {"flow_transmit": {"state": "start"}}}'
}

check_equal "as installed it is" "$(otg_unit UnitFileState), $(otg_unit ActiveState)" "disabled, inactive"
check_equal "complaints of systemd-analyze verify" "$(systemd-analyze verify --man=no pfcd-otg.service 2>&1 | wc -l)" 0

echo 'ports: [eth0]' >"$config"
systemctl --quiet enable --now pfcd-otg
systemctl start pfcd
check "it answers" eventually otg config '{}'
pid=$(otg_unit MainPID)
check_equal "its capabilities" "$(awk '/^Cap(Prm|Eff|Bnd|Amb)/ { print $2 }' "/proc/$pid/status" | sort -u)" 0000000000000000
check_equal "it listens on" "$(ss -Htlnp | awk '/pfcd-otg/ { print $4 }' | sort | xargs)" "127.0.0.1:40051 127.0.0.1:8443"

start_witness
check "a client sends 20 pause frames" storm '{"fixed_packets": {"packets": 20}}'
check "its metrics count them" eventually frames_sent_are 20
stop_witness
check_equal "XOFFs at the far end" "$(witnessed_count "$xoff")" 20

dpkg --install new.deb >/dev/null
check "an upgrade restarts it" test "$(otg_unit MainPID)" != "$pid"
check "it answers again" eventually otg config '{}'

start_witness
check "a client holds the link" storm '{"continuous": {}}'
eventually witnessed_any "$xoff"
systemctl stop pfcd-otg
check "stopping it releases the pause" eventually witnessed_any "$xon"
stop_witness
check_equal "the last frame is the XON" "$(witnessed "$pfc3" | tail -n 1)" "$(witnessed "$xon")"
check_equal "it ended with" "$(otg_unit Result)" success

systemctl stop pfcd
systemctl start pfcd-otg
dpkg --install new.deb >/dev/null
check_equal "it and the stopped service, after an upgrade" "$(otg_unit ActiveState), $(unit ActiveState)" "active, inactive"
systemctl --quiet disable --now pfcd-otg
