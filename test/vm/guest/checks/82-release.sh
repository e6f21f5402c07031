# shellcheck shell=bash disable=SC2154
# A host that runs the release is upgraded by the release's Ansible role. Its config,
# dashboard, alerts, playbooks and ctl go on working.

kept=/tmp/release
dpkg --purge pfcd >/dev/null
dpkg-deb --extract release.deb "$kept"
shared=$kept/usr/share/pfcd
old_ctl() { "$kept/usr/bin/pfcd" ctl "$@"; }
running_jobs() { old_ctl --json status | jq -r '[.jobs[] | select(.state == "running").name] | sort | join(" ")'; }

for pair in "source in" "sink out"; do
  read -r near far <<<"$pair"
  ip link add "v$near" type veth peer name "v$far"
  for port in "v$near" "v$far"; do
    sysctl -qw "net.ipv6.conf.$port.disable_ipv6=1"
    ip link set "$port" up
  done
done

# The jobs give the dashboard's panels something to show, and two alerts a cause.
cat >/tmp/inventory.yml <<END
pfcd:
  hosts:
    guest: {ansible_connection: local, ansible_python_interpreter: /usr/bin/python3}
  vars:
    pfcd_become: false
    pfcd_bad_clock: warn
    pfcd_lead: 30
    pfcd_users: [nobody]
    pfcd_job: send -i eth0 -p 4 --count 10 --interval 100ms --duration 5s --timing sleep
    pfcd_ports:
      - {interface: eth0, speed: 10M, pfc: [3]}
      - {interface: absent, pfc: [3]}
    pfcd_config_jobs:
      - name: hold
        send: {interface: [eth0], priority: [3], hold: true, timing: sleep, duration: 30m}
      - name: load
        respond: {interface: vsource, speed: 10M, pfc: 3, dcbx: true, ets: "0=60,3=40", timing: sleep, duration: 30m,
          flow: ["priority=3,rate=200k", "priority=0,rate=20k"]}
      - name: switch
        switch: {interface: "vin,vout", speed: 10M, pfc: 3, watchdog: 10s, timing: sleep, duration: 30m}
      - name: sink
        sink: {interface: vsink, speed: 10M, pfc: 3, drain: 100k, buffer: 20000, xoff: 8000, dcbx: true, timing: sleep, duration: 30m}
END
play() (cd "$shared/ansible" && HOME=/root ansible-playbook -i /tmp/inventory.yml -e pfcd_reports=/tmp/reports "$@" </dev/null)

# start_prometheus begins with no samples, so that none of the release's can answer for the upgrade.
start_prometheus() {
  timeout 600 prometheus --config.file="$shared/prometheus/prometheus.yml" --storage.tsdb.path="$(mktemp -d)" \
    --web.listen-address=127.0.0.1:9090 2>/tmp/prometheus.log &
  prometheus=$!
}
stop_prometheus() { kill "$prometheus" && { wait "$prometheus" || true; }; }
ask() { curl -fsS --max-time 30 "http://127.0.0.1:9090/api/v1/$1" 2>/dev/null | jq -e "$2" >/dev/null; }
has_scraped() { ask 'query?query=count_over_time(pfcd_build_info%5B1m%5D)' '.data.result[0].value[1] | tonumber >= 5'; }
alert_is() { ask alerts "any(.data.alerts[]; .labels.alertname == \"$1\" and (.state | test(\"$2\")))"; }
patiently() { eventually "$@" || eventually "$@" || eventually "$@" || eventually "$@"; }

jq -r '.. | .expr? // empty | gsub("\\$__rate_interval"; "1m") | gsub("\\$[a-z]+"; ".+")
  | "url = \"http://127.0.0.1:9090/api/v1/query?query=\(@uri)\""' "$shared/grafana/dashboards/pfcd.json" >/tmp/queries

# answers prints each query's number with each set of labels that its series have, or with its error.
answers() {
  curl -sS --max-time 60 --config /tmp/queries |
    jq -rs 'to_entries[] | "\(.key) \(.value | .error // (.data.result[].metric | keys | join(",")))"' | sort -u
}
answers_as_before() { answers >/tmp/after && ! comm -23 /tmp/before /tmp/after | grep .; }

check "the role installs the release" play install.yml -e pfcd_package="$PWD/release.deb"
check_equal "the version that runs" "$(status .version)-1" "$(dpkg-deb --field release.deb Version)"
check_equal "the jobs that run" "$(running_jobs)" "hold load sink switch"
start_prometheus
check "Prometheus scrapes it" patiently has_scraped
answers >/tmp/before
stop_prometheus
shown=$(cut -d' ' -f1 /tmp/before | sort -u | wc -l)
check "$shown of the dashboard's $(wc -l </tmp/queries) queries have series, at least 40" test "$shown" -ge 40
old_ctl start send -i eth0 -p 5 --hold --timing sleep --duration 10m --name manual >/dev/null

shipped_config() { dpkg-deb --fsys-tarfile "$1" | tar -xO ".$config" | sha256sum; }
check "the shipped config is the same, so dpkg has nothing to ask" test "$(shipped_config release.deb)" = "$(shipped_config new.deb)"
edited=$(sha256sum <"$config")
start_witness
eventually witnessed_any 'ether[17] & 32 != 0'
check "the role upgrades it" play install.yml -e pfcd_package="$PWD/new.deb"
stop_witness
start_prometheus
check_equal "the version that runs" "$(status .version)-1" "$(dpkg-deb --field new.deb Version)"
check "the config is kept" test "$(sha256sum <"$config")" = "$edited"
check_equal "the jobs that run" "$(running_jobs)" "hold load sink switch"
check "the link is held again" link_is_held
check_equal "the last frame of the job from ctl is an XON" \
  "$(witnessed 'ether[17] & 32 != 0' | tail -n 1)" "$(witnessed 'ether[17] & 32 != 0 and ether[28:2] = 0' | tail -n 1)"
check_equal "pfcd-otg is" "$(otg_unit UnitFileState), $(otg_unit ActiveState)" "disabled, inactive"

check "old ctl: status" old_ctl status
check "old ctl: a job's report" old_ctl status sink
check "old ctl: start --wait" old_ctl start --wait send -i eth0 -p 4 --count 5 --duration 5s
check "old ctl: start" old_ctl start watch -i eth1 --duration 60s --name look
check "old ctl: stop" old_ctl stop look
check "old ctl: wait" old_ctl wait look
check "old ctl: reload" old_ctl reload
check "run.yml runs a job" play run.yml
check_equal "the frames in its report" "$(jq '[.links[].priorities[] | select(.priority == 4).xoff_frames] | add' /tmp/reports/*/guest.json)" 10

check "each of the dashboard's queries has the series that it had" eventually answers_as_before
mapfile -t names < <(cat "$shared"/prometheus/pfcd-{alerts,rules}.yml | grep expr: | grep -oE '([a-z]+:)?pfcd_[a-z_]+(:[a-z_0-9]+)?' | sort -u)
for name in "${names[@]}"; do
  check "the rules find $name" ask "query?query=$name" '.data.result != []'
done
check "PfcdPauseStorm fires" patiently alert_is PfcdPauseStorm firing
check "PfcdLinkDown fires" eventually alert_is PfcdLinkDown firing
echo 'metrix: off' >>"$config"
check "old ctl: a bad config is rejected" test "$(exit_status old_ctl reload)" != 0
check "PfcdReloadRejected is raised" eventually alert_is PfcdReloadRejected 'pending|firing'
check "every rule evaluates" ask rules '[.data.groups[].rules[].health] | unique == ["ok"]'
stop_prometheus

check "stop.yml stops the jobs" play stop.yml
check_equal "the jobs that run" "$(running_jobs)" ""
ip link delete vsource
ip link delete vsink
gpasswd --delete nobody pfcd >/dev/null
