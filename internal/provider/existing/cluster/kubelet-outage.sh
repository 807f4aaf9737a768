# Keeps a node's kubelet down for a fixed time, from a probe pod. Commands arrive
# through the kubelet, so nothing could tell it to come back. The kubelet is
# frozen, and killed when the time is up; whatever runs it then starts another.
# That needs no knowledge of the node's service manager.
outcome=$1 lead=$2 latest=$3 length=$4

kubelet=
for process in /proc/[0-9]*; do
  # A scratch machine on this node may run a kubelet of its own.
  if read -r name 2>/dev/null <"$process/comm" && [ "$name" = kubelet ] &&
    [ "$(readlink "$process/ns/pid")" = "$(readlink /proc/1/ns/pid)" ]; then
    kubelet=${process#/proc/}
  fi
done
[ -n "$kubelet" ] || exit 3

rm -f "$outcome"
read -r armed _ </proc/uptime
setsid sh -c '
  outcome=$1 kubelet=$5
  sleep "$2" # lets the command that started this return
  kill -STOP "$kubelet"
  read -r frozen _ </proc/uptime
  sleep "$4"
  if ! grep -q "^State:.*stopped" "/proc/$kubelet/status"; then
    echo "something on the node restarted it early" >"$outcome"
    exit
  elif [ $((${frozen%.*} - $6)) -ge "$3" ]; then
    echo "it was stopped late" >"$outcome"
  else
    echo held >"$outcome"
  fi
  kill -KILL "$kubelet"
' sh "$outcome" "$lead" "$latest" "$length" "$kubelet" "${armed%.*}" </dev/null >/dev/null 2>&1 &
