# SPDX-License-Identifier: GPL-2.0-or-later
"""A gem5 system for assay's bare-metal image: one core, its L1 caches, a PMU and memory.

Usage: gem5.opt --listener-mode=off -q -d OUTPUT system.py [--cpu o3|timing|minor] IMAGE

The image talks to assay through gem5's standard input and output. The system has no devices.
"""

import argparse
import ctypes
import sys

import m5
from m5.objects import *

CORES = {"o3": ArmO3CPU, "timing": ArmTimingSimpleCPU, "minor": ArmMinorCPU}


class L1(Cache):
    """boards/gem5.c reports this geometry. Change both, or set executor_l1d."""

    size = "32KiB"
    assoc = 2
    tag_latency = 1
    data_latency = 1
    response_latency = 1
    mshrs = 16
    tgts_per_mshr = 16
    write_buffers = 16


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", help="build/baremetal/gem5.elf")
    parser.add_argument("--cpu", choices=CORES, default="o3")
    parser.add_argument(
        "--memory-latency",
        type=int,
        default=30,
        help="in cycles; a miss must outlast the start of a wrong path",
    )
    parser.add_argument(
        "-P",
        "--param",
        action="append",
        default=[],
        help="set any parameter, such as system.cpu.numROBEntries=40",
    )
    return parser.parse_args()


def add_core(system, kind):
    cpu = system.cpu = CORES[kind](cpu_id=0)
    cpu.createThreads()
    cpu.createInterruptController()
    cpu.icache = L1(is_read_only=True)
    cpu.dcache = L1()
    cpu.icache_port = cpu.icache.cpu_side
    cpu.dcache_port = cpu.dcache.cpu_side
    cpu.icache.mem_side = system.membus.cpu_side_ports
    cpu.dcache.mem_side = system.membus.cpu_side_ports
    cpu.mmu.connectWalkerPorts(system.membus.cpu_side_ports, system.membus.cpu_side_ports)
    pmu = cpu.isa[0].pmu = ArmPMU(platform=NULL, interrupt=NULL)
    pmu.addArchEvents(cpu=cpu, itb=cpu.mmu.itb, dtb=cpu.mmu.dtb)


def build_system(args):
    system = ArmSystem(mem_mode="timing", multi_proc=False)
    system.release = ArmDefaultRelease()
    # Without these two the image starts at EL1.
    for extension in ("SECURITY", "VIRTUALIZATION", "FEAT_SEL2"):
        system.release.remove(ArmExtension(extension))
    system.clk_domain = SrcClockDomain(clock="1GHz", voltage_domain=VoltageDomain())
    system.mem_ranges = [AddrRange(0x80000000, size="16MiB")]
    system.workload = ArmFsWorkload(object_file=args.image)
    system.semihosting = ArmSemihosting(cmd_line=args.cpu)
    system.membus = SystemXBar(width=64, snoop_filter=NULL)
    system.system_port = system.membus.cpu_side_ports
    system.memory = SimpleMemory(
        range=system.mem_ranges[0], latency=f"{args.memory_latency}ns", bandwidth="64GB/s"
    )
    system.memory.port = system.membus.mem_side_ports
    add_core(system, args.cpu)
    return system


def unbuffer_output():
    """Semihosting writes with fwrite() and never flushes, so assay would wait for ever."""
    libc = ctypes.CDLL(None)
    libc.setbuf(ctypes.c_void_p.in_dll(libc, "stdout"), None)


def main():
    args = parse_arguments()
    root = Root(full_system=True, system=build_system(args))
    root.apply_config(args.param)
    unbuffer_output()
    m5.instantiate()
    sys.exit(m5.simulate().getCode())


main()
