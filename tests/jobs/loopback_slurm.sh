#!/bin/bash
# Two SLURM nodes on this host, for as long as standard input stays open. Run it as root, as
#   unshare --net --mount --pid --fork --kill-child --mount-proc loopback_slurm.sh FOLDER
# The network namespace has only a loopback device, so nothing can reach the daemons or be reached
# by them, and the end of the process namespace ends them all.
set -eu
folder=$1
host=$(hostname --short)
on_this_host="NodeHostname=$host NodeAddr=127.0.0.1 CPUs=2"

ip link set lo up
ip address add 127.0.0.2/8 dev lo # Name lookups fail on a host with no address but 127.0.0.1.
mount -t tmpfs tmpfs /dev/shm
mkdir "$folder"/{state,left,right,tmp}

cat >"$folder/slurm.conf" <<CONFIGURATION
ClusterName=loopback
SlurmUser=root
SlurmctldHost=$host(127.0.0.1)
AuthInfo=socket=$folder/munge

StateSaveLocation=$folder/state
SlurmctldPidFile=$folder/controller.pid
SlurmdPidFile=$folder/%n.pid
SlurmdSpoolDir=$folder/%n
TmpFS=$folder/%n
MailProg=/bin/true

# No cgroups, whatever cores the host has, and no waiting.
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0

NodeName=left Port=7001 $on_this_host
NodeName=right Port=7002 $on_this_host
PartitionName=all Nodes=ALL Default=YES
CONFIGURATION

mungekey --create --keyfile="$folder/key"
munged --force --socket="$folder/munge" --key-file="$folder/key" --seed-file="$folder/seed" \
  --pid-file="$folder/munge.pid" --log-file="$folder/munge.log"
export SLURM_CONF=$folder/slurm.conf
slurmctld -D &
slurmd -D -N left &
slurmd -D -N right &

echo started
cat
