"""A real Slurm cluster of two nodes, run by the current user in namespaces of its own."""

import os
import pwd
import subprocess
from pathlib import Path

from support import PATIENCE, wait_until

CORES_PER_NODE = 2

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdSpoolDir={folder}/%n
SlurmdPidFile={folder}/%n.pid
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs={cores}
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs={cores}
PartitionName=main Nodes=n1,n2 Default=YES State=UP
PartitionName=other Nodes=n1,n2 State=UP
"""

# The first process of the namespaces: when its input closes, they end with all that is in them.
# Name lookup wants an address other than 127.0.0.1.
KEEPER = """\
set -e
PATH=$PATH:/usr/sbin:/sbin
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo
plain='setpriv --inh-caps=-all --ambient-caps=-all'
$plain slurmctld -D >slurmctld.log 2>&1 &
for node in n1 n2; do
    $plain slurmd -D -N $node >$node.log 2>&1 &
done
echo ready
read -r _ || true
"""


class Cluster:
    def __init__(self, folder: Path) -> None:
        configuration = folder / "slurm.conf"
        user = pwd.getpwuid(os.getuid()).pw_name
        text = CONFIGURATION.format(folder=folder, cores=CORES_PER_NODE, user=user)
        configuration.write_text(text)
        for name in ("state", "n1", "n2"):
            (folder / name).mkdir()
        setting = ("env", f"SLURM_CONF={configuration}")
        own_user = ["--map-current-user", "--keep-caps"] if os.getuid() else []
        self.keeper = subprocess.Popen(
            [*setting, "unshare", *own_user, "--net", "--uts", "--pid", "--fork", "--mount-proc",
             "--kill-child", "bash", "-c", KEEPER],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.keeper.stdout.readline() == b"ready\n"
        join_user = ["--user", "--preserve-credentials"] if own_user else []
        # A prefix for commands that talk to the cluster.
        self.enter = (*setting, "nsenter", f"--target={self.keeper.pid}", *join_user, "--net")

    def __call__(self, *command: object) -> str:
        words = [*self.enter, *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def wait_for_nodes(self) -> None:
        idle = ("sinfo", "--noheader", "--partition=main", "--format=%D %T")
        wait_until(lambda: self(*idle).strip() == "2 idle", "both nodes are up")

    def jobs(self, fields: str, states: str = "pending,running,completing") -> list[str]:
        listing = self("squeue", "--noheader", "--array", f"--states={states}", "-o", fields)
        return listing.splitlines()

    def drain(self) -> None:
        wait_until(lambda: not self.jobs("%i"), "the queue is empty")

    def stop(self) -> None:
        self.keeper.communicate(timeout=PATIENCE)
