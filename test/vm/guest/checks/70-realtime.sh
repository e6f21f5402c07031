# shellcheck shell=bash disable=SC2154
# Real-time scheduling comes with the drop-in, and only with it.

fifo_priorities() { ps -L -o cls=,rtprio= -p "$(unit MainPID)" | awk '$1 == "FF" { print $2 }' | sort -u | xargs; }
fifo_priorities_are() {
  local seen
  seen=$(fifo_priorities)
  echo "process $(unit MainPID) has [$seen]"
  [[ $seen == "$1" ]]
}
lowest_nice() { ps -L -o ni= -p "$(unit MainPID)" | grep '[0-9]' | sort -n | awk 'NR == 1 { print $1 }'; }

start_holding
check "without the drop-in, the link is held" link_is_held
check_equal "SCHED_FIFO priorities and nice" "[$(fifo_priorities)] $(lowest_nice)" "[] 0"

install -D -m 644 /usr/share/pfcd/systemd/realtime.conf "$drop_ins/realtime.conf"
systemctl daemon-reload
systemctl restart pfcd
check "with it, the link is held" link_is_held
check "worker, lifeline and guard have SCHED_FIFO 40, 43 and 45" eventually fifo_priorities_are "40 43 45"
check_equal "nice" "$(lowest_nice)" -20
check_exposure
