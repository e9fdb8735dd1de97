from kestrel.core import sql
from kestrel.core.health import disks, is_disk_full
from kestrel.events.monitoring import gauge


@gauge("disk_free_ratio", "The share that is free of the fullest disk that Kestrel writes to.")
def disk_free_ratio() -> float:
    return min(disk.free_share for disk in disks())


@gauge("disk_free_bytes", "The least free space on any disk that Kestrel writes to.")
def disk_free_bytes() -> float:
    return min(disk.free for disk in disks())


@gauge("disk_full", "1 while a disk is full, or a write has just failed for lack of room.")
def disk_full() -> float:
    return is_disk_full()


@gauge("replication_slot_bytes", "The most write-ahead log that a replication slot keeps on disk.")
def replication_slot_bytes() -> float:
    [(kept,)] = sql.run("SELECT max(pg_current_wal_lsn() - restart_lsn) FROM pg_replication_slots")
    return float(kept or 0)
