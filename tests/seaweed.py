"""SeaweedFS as an S3 server. It keeps its files in the folder that it is started in."""

import json

PORTS = [f"{part}.port{grpc}" for part in ("master", "volume", "filer", "s3") for grpc in ("", ".grpc")]


def write_users(folder, rights=()):
    """Each user's key and secret are its name. The user `test` may do everything."""
    users = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": name}], "actions": actions}
        for name, actions in {"test": ["Admin"], **dict(rights)}.items()
    ]
    (folder / "users.json").write_text(json.dumps({"identities": users}))


def command(weed, address, ports):
    flags = [f"-ip={address}", f"-ip.bind={address}", "-dir=.", "-s3", "-s3.config=users.json"]
    flags += ["-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64"]
    return [weed, "server", *flags, "-volume.max=50", *(f"-{name}={port}" for name, port in ports.items())]
