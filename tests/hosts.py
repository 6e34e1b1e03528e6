"""Separate hosts on this machine: each has its own network, name, processes and disk.

All that a host can write to is its own, and it sees neither the checkout nor this Python's packages. Its
network reaches only the other hosts. A host ends with everything on it when its standard input closes, so
none outlives the tests, however they end.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

DISK = "/mnt"
"""Where a host sees its own folder."""

_NAMESPACES = ["--net", "--mount", "--uts"]
_UNSHARE = ["unshare", *_NAMESPACES, "--pid", "--fork", "--kill-child", "--mount-proc"]
_BOOT = f"""
set -e
hostname "$NAME"
ip link set lo up
for name in $PROGRAMS; do mount --bind -o ro "$(readlink "$name.link")" "$name"; done
mount --rbind . {DISK}
cd {DISK}
mount --bind hosts /etc/hosts
for folder in "$@" /dev/shm; do if [ -d "$folder" ]; then mount -t tmpfs none "$folder"; fi; done
mount --bind tmp /tmp
mount -o remount,bind,ro /
echo up
exec cat
"""


def why_no_hosts():
    """Empty if they can be made here."""
    if missing := [name for name in ("unshare", "nsenter", "ip") if not shutil.which(name)]:
        return f"separate hosts need {' and '.join(missing)}"
    script = "ip link add name one type veth peer name other && ip link add name switch type bridge"
    trial = subprocess.run([*_UNSHARE, "sh", "-c", script], capture_output=True, text=True)
    return f"namespaces cannot be made here: {trial.stderr.strip()}" if trial.returncode else ""


class Host:
    def __init__(self, name, folder, addresses, programs, environment):
        self.name, self.folder, self._started = name, folder / name, []
        self._environment = {"PATH": os.defpath + ":/usr/sbin:/sbin", "HOME": DISK, **environment}
        (self.folder / "tmp").mkdir(parents=True, exist_ok=True)
        names = {"localhost": "127.0.0.1", **addresses}
        (self.folder / "hosts").write_text("".join(f"{address} {n}\n" for n, address in names.items()))
        for program, source in programs.items():
            (self.folder / program).mkdir()
            (self.folder / f"{program}.link").symlink_to(source)
        hidden = [sys.prefix] * (sys.prefix != sys.base_prefix) + [Path(__file__).parents[1], folder]
        self._init = subprocess.Popen(
            [*_UNSHARE, "sh", "-c", _BOOT, "boot", *hidden],
            cwd=self.folder,
            env=self._environment | {"NAME": name, "PROGRAMS": " ".join(programs)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._init.stdout.readline() == b"up\n"
        self.pid = self._init.pid

    def start(self, *command, log):
        """Its output goes to the file `log` in the host's folder."""
        with (self.folder / log).open("w") as file:
            self._started.append(self._popen(command, stdout=file, stderr=file))
        return self._started[-1]

    def run(self, *command):
        process = self._popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        out, err = process.communicate(timeout=300)
        assert process.returncode == 0, err
        return out

    def processes(self, word):
        """The ids, as seen from outside, of those started here whose command has this word."""
        family, found = [process.pid for process in self._started], []
        for pid in family:
            with suppress(FileNotFoundError, ProcessLookupError):
                found += [pid] * (word in Path(f"/proc/{pid}/cmdline").read_text().split("\0"))
            for thread in Path(f"/proc/{pid}/task").glob("*/children"):
                with suppress(FileNotFoundError, ProcessLookupError):
                    family += map(int, thread.read_text().split())
        return found

    def _popen(self, command, **options):
        enter = [
            "nsenter",
            f"--target={self.pid}",
            *_NAMESPACES,
            f"--pid=/proc/{self.pid}/ns/pid_for_children",
        ]
        whole = [*enter, "env", f"--chdir={DISK}", *map(str, command)]
        return subprocess.Popen(whole, env=self._environment, stdin=subprocess.DEVNULL, **options)

    def kill(self):
        """The kernel sends SIGKILL to every process of the host."""
        self._init.stdin.close()
        for process in (self._init, *self._started):
            process.wait(60)
        self._init.stdout.close()


class Network:
    """`programs` are folders that each host has a read-only copy of, by their names on its disk."""

    def __init__(self, names, folder, programs, environment):
        self.addresses = {name: f"10.77.0.{number}" for number, name in enumerate(names, 1)}
        self._settings = folder, self.addresses, programs, environment
        self.hosts = {}

    def __enter__(self):
        try:
            switch = self.hosts["switch"] = Host("switch", *self._settings)
            switch.run("ip", "link", "add", "name", "switch", "up", "type", "bridge")
            for name, address in self.addresses.items():
                host = self.hosts[name] = Host(name, *self._settings)
                cable = ["name", name, "netns", switch.pid, "type", "veth", "peer", "name", "eth0"]
                subprocess.run(["ip", "link", "add", *map(str, cable), "netns", str(host.pid)], check=True)
                switch.run("ip", "link", "set", "dev", name, "master", "switch", "up")
                host.run("sh", "-c", f"ip address add {address}/24 dev eth0 && ip link set eth0 up")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for host in self.hosts.values():
            host.kill()
