"""Checks the stacks of a log against the machine code of the modules that they run through."""
import bisect
import functools
import struct
from collections import Counter
from pathlib import Path
from typing import Iterable, Optional, Sequence

import capstone
import pefile
from elftools.elf.elffile import ELFFile

from harness.logs import Line

PROVEN, POSSIBLE, UNCHECKED, INVENTED = "proven", "possible", "unchecked", "invented"
Instruction = tuple[int, int, str, str]  # address, size, mnemonic, operands
Place = tuple[str, int]  # a module's path, and an offset in it


def direct_target(operands: str) -> Optional[int]:
    return int(operands, 16) if operands.startswith("0x") else None


class Module:
    """An ELF or PE file for x86-64, whose unwind tables say where functions start."""

    def __init__(self, path: Path) -> None:
        self.image = path.read_bytes()
        self.segments: list[tuple[int, int]] = []  # address, place in the file
        starts = self.read_pe() if self.image[:2] == b"MZ" else self.read_elf(path)
        self.starts = sorted({0, *starts, *(address for address, _ in self.segments)})
        self.decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
        self.decoder.skipdata = True

    def read_pe(self) -> list[int]:
        file = pefile.PE(data=self.image, fast_load=True)
        self.segments = [(each.VirtualAddress, each.PointerToRawData) for each in file.sections]
        table = file.OPTIONAL_HEADER.DATA_DIRECTORY[
            pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_EXCEPTION"]]
        rows = struct.iter_unpack("<3I", self.read(table.VirtualAddress, table.Size))
        return [edge for begin, end, _ in rows for edge in (begin, end)]

    def read_elf(self, path: Path) -> list[int]:
        with path.open("rb") as file:
            elf = ELFFile(file)
            self.segments = [(each["p_vaddr"], each["p_offset"])
                             for each in elf.iter_segments("PT_LOAD")]
            [header] = [each["p_vaddr"] for each in elf.iter_segments("PT_GNU_EH_FRAME")]
        [count] = struct.unpack("<I", self.read(header + 8, 4))
        return [header + begin
                for begin, _ in struct.iter_unpack("<2i", self.read(header + 12, 8 * count))]

    def read(self, address: int, size: int) -> bytes:
        start, place = max(each for each in self.segments if each[0] <= address)
        first = place + address - start
        return self.image[first:first + size]

    def function_at(self, address: int) -> range:
        index = bisect.bisect_right(self.starts, address)
        return range(self.starts[index - 1],
                     self.starts[index] if index < len(self.starts) else address + 4096)

    @functools.cache
    def code(self, function: range) -> list[Instruction]:
        return list(self.decoder.disasm_lite(self.read(function.start, len(function)),
                                             function.start))

    def jumps_out(self, function: range) -> bool:
        return any("j" in mnemonic and (direct_target(operands) or -1) not in function
                   for _, _, mnemonic, operands in self.code(function))


@functools.cache
def module_at(root: Path, path: str) -> Optional[Module]:
    file = root / path[1:] if path.startswith("/usr/") else Path(path).expanduser()
    return Module(file) if file.is_file() else None


def check_call(root: Path, caller: Place, callee: Place, is_exact: bool) -> str:
    """Whether the one can have called the other: with that very instruction, or else with any."""
    module, (_, offset), (inner_path, inner) = module_at(root, caller[0]), caller, callee
    if module is None:
        return UNCHECKED
    code = module.code(module.function_at(offset))
    if is_exact:
        # Wine pretends that a system call returns to the `ret` after an unused `syscall`.
        code = [each for each in code if offset in range(each[0], each[0] + each[1])
                or (each[2], each[0] + each[1]) == ("syscall", offset)]
    targets = {direct_target(operands) for _, _, mnemonic, operands in code if "call" in mnemonic}
    called = {module.function_at(target) for target in targets if target is not None}
    if inner_path == caller[0] and module.function_at(inner) in called:
        return PROVEN
    return POSSIBLE if None in targets or any(map(module.jumps_out, called)) else INVENTED


def logged_calls(lines: Sequence[Line]) -> set[tuple[Place, Place]]:
    calls = set()
    for line in lines:
        rows = line.get("calls", [])
        places = [(line["modules"][row[1]].get("path", ""), row[3]) for row in rows]
        calls |= {(places[row[0]], place) for row, place in zip(rows, places) if row[0] >= 0}
    return calls


def shown_calls(lines: Sequence[Line], hitches: Iterable[Line]) -> set[tuple[Place, Place]]:
    paths = {Path(module.get("path", "")).name: module.get("path", "")
             for line in lines for module in line.get("modules", [])}
    calls: set[tuple[Place, Place]] = set()
    for hitch in hitches:
        places = [(paths.get(call["module"], ""), int(call.get("offset", "0"), 16))
                  for call in hitch.get("stack", [])]
        calls.update(zip(places[1:], places))
    return calls


def check_stacks(root: Path, lines: Sequence[Line],
                 hitches: Iterable[Line]) -> tuple[Counter[str], list[str]]:
    """Counts the distinct calls by their verdicts, and describes the invented ones.

    `root` holds the program's /usr. The log gives all calls from a function one offset between
    them, so only the stacks of the summary's hitches are held to the very instruction.
    """
    shown = shown_calls(lines, hitches)
    verdicts = {call: check_call(root, *call, call in shown)
                for call in logged_calls(lines) | shown}
    return Counter(verdicts.values()), [
        "{}+{:#x} does not call {}+{:#x}".format(*caller, *callee)
        for (caller, callee), verdict in verdicts.items() if verdict == INVENTED]
