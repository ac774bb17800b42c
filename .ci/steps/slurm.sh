#!/bin/bash
# Starts a one-node Slurm on loopback, and checks that a submitted study equals the local one.
# shellcheck disable=SC2016
set -euo pipefail
edgeplace=$(realpath "${EDGEPLACE:?set EDGEPLACE to the binary}")

if ! hash munged slurmctld slurmd sbatch ss 2>/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    munge slurmctld slurmd slurm-client iproute2 >/dev/null
fi

fail() {
  echo "slurm: $*" >&2
  exit 1
}

# Told not to listen on every address, the daemons listen on the address of the host's name.
host=$(hostname -s)
if getent ahostsv4 "$(hostname)" | grep -qv '^127\.'; then
  fail "$(hostname) is not a loopback address, so Slurm would listen beyond this machine"
fi

dir=$(mktemp -d)
export SLURM_CONF=$dir/slurm.conf
daemons=()
stop() {
  local status=$? index
  ((status == 0)) || find "$dir" -name '*.log' -exec tail -n 20 {} + >&2
  ((${#daemons[@]} < 3)) || timeout 10 scancel --partition=main || true
  for ((index = ${#daemons[@]} - 1; index >= 0; index--)); do
    kill "${daemons[index]}" 2>/dev/null || true
    wait "${daemons[index]}" || true
  done
  rm -rf "$dir"
}
trap stop EXIT

chmod 755 "$dir" # munged wants a socket that all can reach
mkdir "$dir/state" "$dir/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
MailProg=/bin/true
ReturnToService=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 State=UNKNOWN
PartitionName=main Nodes=$host Default=YES State=UP
CONF

# until_true WHAT COMMAND...
until_true() {
  for _ in {1..120}; do
    "${@:2}" 2>/dev/null && return
    sleep 0.25
  done
  fail "$1 did not come up"
}
node_is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }

mungekey --create --keyfile="$dir/munge.key"
munged --foreground --key-file="$dir/munge.key" --socket="$dir/munge.sock" \
  --pid-file="$dir/munged.pid" --seed-file="$dir/munged.seed" &>"$dir/munged.log" &
daemons+=($!)
until_true munged test -S "$dir/munge.sock"
slurmctld -D &>"$dir/slurmctld.log" &
daemons+=($!)
slurmd -D &>"$dir/slurmd.log" &
daemons+=($!)
until_true "the node" node_is_idle

listening=$(ss -Hltnp | grep -E "pid=(${daemons[1]}|${daemons[2]})," | awk '{print $4}')
if grep -qv '^127\.' <<<"$listening"; then
  fail "Slurm listens beyond loopback: $listening"
fi

# Every path holds what a shell or one of sbatch's file patterns would expand.
work=$dir/'it'\''s "a" $HOME `id` 100%j'
mkdir "$work"
cd "$work"
"$edgeplace" init traffic-lights
mv traffic-lights.toml 'my $study.toml'
study=('my $study.toml' --set 'run.duration=5 s' --set run.instances=3 --set run.replications=2 --seed 7)
"$edgeplace" run "${study[@]}" --out local --json >local.json

# same_as_local FOLDER
same_as_local() {
  for file in runs.csv summary.csv summary.tex figures/latency-cdf.svg figures/wan-traffic.csv; do
    cmp "local/$file" "$1/$file"
  done
  "$edgeplace" report "$1" --json --no-figures | cmp local.json -
}

# Inherited, these would block the submission and run the report three times.
SBATCH_WAIT=1 SBATCH_ARRAY_INX=1-3 \
  "$edgeplace" submit "${study[@]}" --out 'on %A' --shards 3 --wait -- --time=5 --comment='a b'
[[ -s 'on %A/report.html' ]] || fail "the report job wrote no report"
logs=('on %A'/slurm/shard-*_[123].log 'on %A'/slurm/report-*.log)
ls "${logs[@]}" >/dev/null
((${#logs[@]} == 4)) || fail "expected four logs: ${logs[*]}"
grep -q 'that was shard 1/3' "${logs[0]}"
same_as_local 'on %A'

# A backslash changes how sbatch reads a file pattern.
"$edgeplace" submit "${study[@]}" --out 'back\slash %j' --shards 2 --fresh --wait --json | cmp local.json -
[[ -s 'back\slash %j/slurm/shard.log' ]] || fail "no log under a folder with a backslash"
same_as_local 'back\slash %j'

queued() { squeue --noheader --format=%A "$@" | sort -u; }
report_is_queued() { [[ -n $(queued --name='edgeplace-my $study-report') ]]; }

# cancelled WORDS COMMAND...: both of its jobs are cancelled while they are held, and it must say so.
cancelled() {
  local status=0 submitter
  timeout 60 "${@:2}" &>cancelled.txt &
  submitter=$!
  until_true "the report job" report_is_queued
  scancel --name='edgeplace-my $study-report'
  scancel --name='edgeplace-my $study'
  wait $submitter || status=$?
  if ((status != 1)) || ! grep -q "$1" cancelled.txt; then
    fail "exit $status after the jobs were cancelled: $(cat cancelled.txt)"
  fi
}
again=("$edgeplace" submit "${study[@]}" --out 'on %A' --shards 3 --wait)
cancelled 'was cancelled' "${again[@]}" -- --hold
cancelled 'the study is incomplete' "${again[@]}" --fresh -- --hold
"${again[@]}" --fresh --dry-run -- --hold >submit.sh
SBATCH_WAIT=1 cancelled 'no report was written' sh submit.sh

# sbatch itself would take each of these.
for word in -Q -vQ --arr=1-3 --wra=true --test --comment; do
  status=0
  "$edgeplace" submit "${study[@]}" --out refused -- "$word" 2>/dev/null || status=$?
  [[ $status == 2 && -z $(queued) ]] || fail "$word was not refused"
done

# No option that wants a value, by this sbatch's own help, may come last.
valued=$(sbatch --help | grep -oE '^ +(-., +)?--[a-z-]+=' | grep -oE -- '--[a-z-]+')
for word in $valued; do
  said=$("$edgeplace" submit tandem --dry-run -- "$word" 2>&1) || true
  [[ $said == "error: "*"\`$word\`"* ]] || fail "$word passed without a value"
done

if "$edgeplace" submit "${study[@]}" --out refused -- --partition=none 2>refused.txt; then
  fail "a job that sbatch refused counted as submitted"
fi
grep -q 'sbatch did not take the job' refused.txt
echo "slurm: the submitted study equals the local one"
