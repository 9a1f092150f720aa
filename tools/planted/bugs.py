# SPDX-License-Identifier: MIT
"""Mistakes that a change to the module could make, and who should notice."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bug:
    name: str
    file: str  # below module/
    right: str  # occurs there exactly once
    wrong: str
    test: str  # what follows --test for tools/vm/run

    def plant(self, source: str) -> str:
        if (count := source.count(self.right)) != 1:
            raise ValueError(f"{self.name}: its text occurs {count} times in"
                             f" module/{self.file}; update it")
        return source.replace(self.right, self.wrong)


BUGS = [
    Bug("failed-call-keeps-its-wake-up", "wait.c",
        "if (ret < 0 || side->owed ||", "if (side->owed ||",
        "wake"),
    Bug("returned-job-wakes-nobody", "channel/ack.c",
        "\t\tmea_wake_one(ch, &ch->receivers);\n", "",
        "ack"),
    Bug("batch-wakes-one-receiver", "channel/queue_run.c",
        "mea_wake_one(ch, &ch->receivers);",
        "if (msg == msgs) mea_wake_one(ch, &ch->receivers);",
        "batch"),
    Bug("dead-mapper-wakes-nobody", "channel/disruptor_mapped.c",
        "\tmea_mapped_bell(mapping->ep);\n", "",
        "ring_kill"),
    Bug("ring-wait-keeps-the-wake-up", "channel/disruptor.c",
        " || d->room_waiters", "",
        "ring -t a_wait_for_much_room_does_not_hold_up_a_writer"),
    Bug("tail-moves-after-a-fault", "channel/multicast.h",
        "if (unlikely(err))",
        "if (err && !(err == -MEA_EPREPARE && call->need == MEA_NEED_PAGES))",
        "shared_transfer"),
    Bug("slot-published-before-its-bytes", "channel/disruptor.c",
        "memcpy(mea_ring_slot(ring, claim.seq), ring->scratch, call->len);\n"
        "\tmea_ring_finish(ring, &claim, call->len);",
        "mea_ring_finish(ring, &claim, call->len);\n"
        "\tmemcpy(mea_ring_slot(ring, claim.seq), ring->scratch, call->len);",
        "ring_kill"),
    Bug("forced-send-needs-no-right", "batch.c",
        "(special & MEA_CALL_FORCED) && !ep->control", "false",
        "rights"),
    Bug("clone-regains-the-right", "ioctl.c",
        "ep->control && !flags", "!flags",
        "rights"),
    Bug("view-can-be-made-writable", "mapping.c",
        "writes ? 0 : VM_MAYWRITE", "0",
        "ring_trust"),
    Bug("lag-off-by-one", "store/log.h",
        "? backlog - log->fifo.count :", "? backlog - log->fifo.count - 1 :",
        "broadcast"),
    Bug("batch-exceeds-max-bytes", "channel/queue_run.c",
        "mea_queue_bytes(queue) + mea_fifo_cost(&queue->fifo, len) <=",
        "mea_queue_bytes(queue) <=",
        "batch"),
    Bug("batch-drains-unannounced", "transfer.c",
        "\tif (count)\n\t\tmea_channel_check_drained(ch);\n", "",
        "batch"),
    Bug("namespace-has-its-own-quota", "quota.c",
        "uid = ns->owner;", ";",
        "quota"),
    Bug("effective-ids-are-stamped", "store/extras.c",
        "current_uid_gid(", "current_euid_egid(",
        "credentials"),
]
